from tests.laws.registry.entry import Entry

ENTRIES = [
    Entry("CountVectorizer", "words", inputCol="words", outputCol="out", vocabSize=6, minDF=0.1),
    Entry(
        "FeatureHasher",
        "shop",
        inputCols=["shop", "x", "fold", "kind"],
        outputCol="out",
        numFeatures=7,
        categoricalCols=["kind"],
    ),
    Entry("HashingTF", "words", inputCol="words", outputCol="out", numFeatures=11),
    Entry("IDF", "counts", inputCol="counts", outputCol="out", minDocFreq=50),
    Entry("NGram", "words", inputCol="words", outputCol="out", n=3),
    Entry(
        "RegexTokenizer",
        "text",
        inputCol="text",
        outputCol="out",
        pattern=r"\p{L}+\b",
        gaps=False,
        minTokenLength=4,
    ),
    Entry(
        "StopWordsRemover",
        "words",
        inputCol="words",
        outputCol="out",
        stopWords=["CAFÉ", "flight"],
        locale="fr",
    ),
    Entry("Tokenizer", "text", inputCol="text", outputCol="out"),
]
