from tests.laws.registry.entry import Entry


def _weights(ml):
    return {"initialWeights": ml.Vectors.dense([0.3 - 0.1 * (index % 7) for index in range(17)])}


_MACHINE = {"factorSize": 3, "maxIter": 3, "stepSize": 0.1, "regParam": 0.01, "seed": 4}

# They train in float32, so their last digits depend on how the rows are cut into blocks.
ENTRIES = [
    Entry(
        "MultilayerPerceptronClassifier",
        "features",
        _weights,
        random=True,
        labelCol="kind",
        layers=[3, 2, 3],
        maxIter=3,
        thresholds=[1.0, 2.0, 1.5],
    ),
    Entry("FMClassifier", "features", random=True, weightCol="weight", miniBatchFraction=0.8, **_MACHINE),
    Entry(
        "FMRegressor", "features", random=True, labelCol="amount", solver="gd", fitLinear=False, **_MACHINE
    ),
]
