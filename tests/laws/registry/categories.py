from tests.laws.registry.entry import Entry

ENTRIES = [
    Entry("CyclicalEncoder", "gappy", inputCol="gappy", outputCol="out", period=2.5, handleInvalid="skip"),
    Entry("FrequencyEncoder", "shop", inputCols=["shop", "kind"], outputCols=["a", "b"]),
    Entry("Imputer", "gappy", inputCols=["gappy", "kind"], outputCols=["a", "b"], strategy="median"),
    Entry("Imputer", "gappy", inputCol="gappy", outputCol="gappy", addIndicators=True),
    Entry("IndexToString", "kind", inputCol="kind", outputCol="out", labels=["p", "q", "é"]),
    Entry("OneHotEncoder", "kind", inputCol="kind", outputCol="out", dropLast=False),
    Entry("RareCategoryGrouper", "shop", inputCols=["shop", "kind"], outputCols=["a", "b"], topK=2),
    Entry("StringIndexer", "shop", inputCol="shop", outputCol="out", stringOrderType="frequencyAsc"),
    # Spark marks the means as categories, which they are not.
    Entry("TargetEncoder", "kind", same_metadata=False, inputCols=["kind", "fold"], smoothing=2.0),
]
