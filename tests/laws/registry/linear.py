from tests.laws.registry.entry import Entry

ENTRIES = [
    Entry("LinearRegression", "features", labelCol="amount", weightCol="weight", regParam=0.1),
    Entry(
        "GeneralizedLinearRegression",
        "features",
        family="poisson",
        labelCol="kind",
        weightCol="weight",
        offsetCol="x",
        linkPredictionCol="score",
        regParam=0.05,
    ),
]
