import math

from tests.laws.registry.entry import Entry


def on_vectors(name, column="features", *build, **settings):
    return Entry(name, column, *build, inputCol=column, outputCol="out", **settings)


ENTRIES = [
    Entry("Binarizer", "x", inputCols=["x", "features"], outputCols=["a", "b"], thresholds=[-0.5, 0.25]),
    Entry(
        "Bucketizer",
        "gappy",
        inputCol="gappy",
        outputCol="out",
        splits=[-math.inf, 0.5, 99],
        handleInvalid="skip",
    ),
    on_vectors("DCT", inverse=True),
    on_vectors("ElementwiseProduct", "features", lambda ml: {"scalingVec": ml.Vectors.dense(2, 0, -0.5)}),
    Entry("Interaction", "x", inputCols=["x", "kind"], outputCol="out"),
    on_vectors("MaxAbsScaler"),
    on_vectors("MinMaxScaler", min=-1.0, max=3.0),
    on_vectors("Normalizer", p=3.0),
    on_vectors("PolynomialExpansion", degree=3),
    Entry(
        "QuantileDiscretizer",
        "gappy",
        inputCols=["gappy", "x"],
        outputCols=["a", "b"],
        numBucketsArray=[3, 5],
        handleInvalid="skip",
    ),
    on_vectors("RobustScaler", withCentering=True, lower=0.1),
    on_vectors("StandardScaler", withMean=True),
    Entry("VectorAssembler", "gappy", inputCols=["gappy", "x"], handleInvalid="skip"),
    on_vectors("VectorIndexer", "counts", maxCategories=3, handleInvalid="skip"),
    Entry("VectorSizeHint", "features", inputCol="features", size=3, handleInvalid="skip"),
    on_vectors("VectorSlicer", indices=[2, 0]),
]
