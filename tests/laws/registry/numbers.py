from tests.laws.registry.entry import Entry

ENTRIES = [
    Entry("StandardScaler", "features", inputCol="features", outputCol="out", withMean=True),
    Entry("VectorAssembler", "gappy", inputCols=["gappy", "x"], handleInvalid="skip"),
    Entry("Interaction", "x", inputCols=["x", "kind"], outputCol="out"),
    Entry("VectorSizeHint", "features", inputCol="features", size=3, handleInvalid="skip"),
    Entry("VectorSlicer", "features", inputCol="features", outputCol="out", indices=[2, 0]),
]
