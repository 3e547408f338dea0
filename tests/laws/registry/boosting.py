from tests.laws.registry.entry import Entry

_TREES = {
    "maxIter": 3,
    "maxDepth": 2,
    "minInstancesPerNode": 8,
    "leafCol": "leaf",
    "stepSize": 0.3,
    "seed": 5,
}

ENTRIES = [
    Entry("GBTClassifier", "features", weightCol="weight", thresholds=[1.0, 1.5], **_TREES),
    Entry("GBTRegressor", "features", labelCol="amount", lossType="absolute", same_metadata=False, **_TREES),
]
