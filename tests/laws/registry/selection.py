from tests.laws.registry.entry import Entry

ENTRIES = [
    Entry("ChiSqSelector", "counts", featuresCol="counts", labelCol="kind", numTopFeatures=2),
    Entry("PCA", "features", inputCol="features", outputCol="out", k=2),
    Entry(
        "UnivariateFeatureSelector",
        "features",
        featureType="continuous",
        labelType="categorical",
        selectionThreshold=2,
    ),
    Entry("VarianceThresholdSelector", "features", varianceThreshold=0.5),
]
