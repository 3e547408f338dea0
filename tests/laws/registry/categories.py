from tests.laws.registry.entry import Entry

ENTRIES = [
    Entry("Imputer", "gappy", inputCols=["gappy", "kind"], outputCols=["a", "b"], strategy="median"),
    Entry("IndexToString", "kind", inputCol="kind", outputCol="out", labels=["p", "q", "é"]),
    Entry("OneHotEncoder", "kind", inputCol="kind", outputCol="out", dropLast=False),
    Entry("StringIndexer", "shop", inputCol="shop", outputCol="out", stringOrderType="frequencyAsc"),
]
