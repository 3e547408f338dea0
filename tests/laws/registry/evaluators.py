from tests.laws.registry.entry import Entry

ENTRIES = [
    Entry("BinaryClassificationEvaluator", "x", rawPredictionCol="x", metricName="areaUnderPR"),
    Entry("MulticlassClassificationEvaluator", "kind", predictionCol="kind", weightCol="weight"),
    Entry("RegressionEvaluator", "x", predictionCol="x", labelCol="amount", metricName="r2"),
    Entry("ClusteringEvaluator", "features", predictionCol="kind", weightCol="weight"),
    Entry("MultilabelClassificationEvaluator", "ranked", predictionCol="ranked", labelCol="wanted"),
    Entry("RankingEvaluator", "wanted", predictionCol="ranked", labelCol="wanted", metricName="ndcgAtK", k=3),
]
