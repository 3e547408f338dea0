from tests.laws.registry.entry import Entry

ENTRIES = [
    Entry(
        "BucketedRandomProjectionLSH",
        "features",
        inputCol="features",
        bucketLength=0.7,
        numHashTables=3,
        seed=4,
    ),
    Entry("MinHashLSH", "counts", inputCol="counts", outputCol="out", numHashTables=2, seed=-9),
    Entry("Word2Vec", "words", inputCol="words", vectorSize=6, minCount=2, maxIter=3, windowSize=2, seed=1),
]
