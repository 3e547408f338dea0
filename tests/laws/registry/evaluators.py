from tests.laws.registry.entry import Entry

ENTRIES = [
    Entry("BinaryClassificationEvaluator", "x", rawPredictionCol="x", metricName="areaUnderPR"),
    Entry("MulticlassClassificationEvaluator", "kind", predictionCol="kind", weightCol="weight"),
    Entry("RegressionEvaluator", "x", predictionCol="x", labelCol="amount", metricName="r2"),
]
