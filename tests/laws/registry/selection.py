from tests.laws.registry.entry import Entry

ENTRIES = [
    Entry(
        "ChiSqSelector", "counts", featuresCol="counts", labelCol="kind", outputCol="out", numTopFeatures=2
    ),
    Entry("PCA", "features", inputCol="features", outputCol="out", k=2),
    Entry(
        "UnivariateFeatureSelector",
        "features",
        featureType="continuous",
        labelType="categorical",
        outputCol="out",
        selectionThreshold=2,
    ),
    Entry("VarianceThresholdSelector", "features", outputCol="out", varianceThreshold=0.5),
]
