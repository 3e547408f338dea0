from tests.laws.registry.entry import Entry

ENTRIES = [
    Entry("StandardScaler", "features", inputCol="features", outputCol="out", withMean=True),
    Entry("VectorAssembler", "gappy", inputCols=["gappy", "x"], handleInvalid="skip"),
]
