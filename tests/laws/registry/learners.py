from tests.laws.registry.entry import Entry


def _pipeline(ml):
    encode = [
        ml.StringIndexer(inputCol="shop", outputCol="id", handleInvalid="keep"),
        ml.OneHotEncoder(inputCol="id", outputCol="hot"),
    ]
    stages = [
        ml.Pipeline(stages=encode),
        ml.SQLTransformer(statement="SELECT *, x * x AS square FROM __THIS__"),
        ml.VectorAssembler(inputCols=["square", "hot", "features"], outputCol="all"),
        ml.LogisticRegression(featuresCol="all", regParam=0.1),
    ]
    return {"stages": stages}


def _folds(ml):
    tree = ml.DecisionTreeClassifier(featuresCol="all")
    grid = ml.ParamGridBuilder().addGrid(tree.maxDepth, [1, 2]).baseOn({tree.impurity: "entropy"})
    return {
        "estimator": ml.Pipeline(stages=[ml.VectorAssembler(inputCols=["x", "kind"], outputCol="all"), tree]),
        "estimatorParamMaps": grid.build(),
        "evaluator": ml.MulticlassClassificationEvaluator(metricName="logLoss"),
        "numFolds": 2,
        "seed": 3,
        "foldCol": "fold",
        "collectSubModels": True,
    }


def _split(ml):
    forest = ml.RandomForestRegressor(labelCol="amount", numTrees=2, maxDepth=2, seed=1)
    grid = ml.ParamGridBuilder().addGrid(forest.featureSubsetStrategy, ["0.5", "all"])
    return {
        "estimator": forest,
        "estimatorParamMaps": grid.baseOn({forest.subsamplingRate: 0.9, forest.bootstrap: False}).build(),
        "evaluator": ml.RegressionEvaluator(labelCol="amount"),
        "trainRatio": 0.6,
        "seed": 3,
        "collectSubModels": True,
    }


def _bounds(ml):
    return {"lowerBoundsOnCoefficients": ml.Matrices.dense(1, 3, [0.0, float("-inf"), -0.1])}


_TREE = {"maxDepth": 3, "minInstancesPerNode": 8, "leafCol": "leaf", "seed": 5}

ENTRIES = [
    Entry("SQLTransformer", "x", statement="SELECT *, x / 2 AS out FROM __THIS__ WHERE amount > -1"),
    Entry("LogisticRegression", "features", _bounds, regParam=0.05, weightCol="weight", threshold=0.4),
    Entry("DecisionTreeClassifier", "features", labelCol="kind", thresholds=[1.0, 2.0, 1.5], **_TREE),
    Entry("RandomForestClassifier", "features", random=True, numTrees=3, weightCol="weight", **_TREE),
    Entry("DecisionTreeRegressor", "features", labelCol="amount", varianceCol="spread", **_TREE),
    Entry("RandomForestRegressor", "features", random=True, labelCol="amount", numTrees=3, **_TREE),
    Entry("Pipeline", "shop", _pipeline),
    Entry("CrossValidator", "x", _folds),
    Entry("TrainValidationSplit", "features", _split, random=True),
]
