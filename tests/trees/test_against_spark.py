"""Real PySpark is the reference: for fitted trees, their members, and models that move both ways."""

from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score

from firesteel.core.errors import InterchangeWarning
from firesteel.core.spark_schema import schema_from_arrow
from firesteel.ml import classification, regression
from firesteel.ml.linalg import Vectors
from tests.trees.samples import CATEGORIES, awkward, body, column, metadata, mixed, table

X, COLUMNS = mixed(1500)
TRAIN = table(X, CATEGORIES, **COLUMNS)

# Fresh rows, some with categories that no split has seen.
NEW, NEW_COLUMNS = mixed(1000, seed=1)
NEW[:60, 3], NEW[40:100, 4], NEW[100:130, 4], NEW[120:150, 5] = 4, 70, 2.5, -1
TEST = table(NEW, CATEGORIES, **NEW_COLUMNS)


def to_spark(spark, x, columns):
    from pyspark.ml.linalg import Vectors

    rows = [(Vectors.dense(row), *map(float, rest)) for row, *rest in zip(x, *columns.values())]
    frame = spark.createDataFrame(rows, ["features", *columns]).coalesce(1)
    return frame.withMetadata("features", metadata(6, CATEGORIES)).cache()


@pytest.fixture(scope="module")
def train(spark):
    return to_spark(spark, X, COLUMNS)


@pytest.fixture(scope="module")
def test(spark):
    return to_spark(spark, NEW, NEW_COLUMNS)


def both(name):
    import pyspark.ml.classification
    import pyspark.ml.regression

    if "Classif" in name:
        return getattr(classification, name), getattr(pyspark.ml.classification, name)
    return getattr(regression, name), getattr(pyspark.ml.regression, name)


def assert_same_scores(ours, theirs, test):
    scored, expected = ours.transform(TEST), theirs.transform(test)
    assert scored.column_names == expected.columns
    added = expected.columns[len(test.columns) :]
    rows = expected.select(added).collect()
    for name in added:
        assert_allclose(column(scored, name), [np.array(row[name]) for row in rows], rtol=1e-9, atol=1e-12)
        ml_attr = schema_from_arrow(scored.schema)[name].metadata()["ml_attr"]
        if not (
            name == "prediction" and "GBTRegression" in type(ours).__name__
        ):  # Spark copies the features'.
            assert ml_attr == expected.schema[name].metadata["ml_attr"]
    assert_allclose(ours.featureImportances.toArray(), theirs.featureImportances.toArray(), atol=1e-12)


def splits(model):
    return [line for line in body(model).splitlines() if "Predict" not in line]


@pytest.mark.parametrize(
    "params",
    [
        {"maxDepth": 4},
        {"maxDepth": 6, "weightCol": "w", "minInstancesPerNode": 25, "maxBins": 100},
        {
            "maxDepth": 7,
            "weightCol": "w",
            "minWeightFractionPerNode": 0.02,
            "minInfoGain": 0.1,
            "maxBins": 11,
        },
    ],
)
def test_a_regression_tree_equals_sparks(params, train, test):
    params = {"labelCol": "amount", "leafCol": "leaf", "varianceCol": "variance", **params}
    mine, sparks = both("DecisionTreeRegressor")
    ours, theirs = mine(**params).fit(TRAIN), sparks(**params).fit(train)
    assert splits(ours) == splits(theirs)
    assert (ours.depth, ours.numNodes) == (theirs.depth, theirs.numNodes)
    assert_same_scores(ours, theirs, test)


@pytest.mark.parametrize(
    "params",
    [
        {"labelCol": "flag"},
        {"labelCol": "flag", "impurity": "entropy", "weightCol": "w"},
        {"labelCol": "grade"},
        {"labelCol": "grade", "impurity": "entropy", "minInfoGain": 0.05},
        {"labelCol": "grade", "weightCol": "w", "maxBins": 12},
    ],
)
def test_a_classification_tree_is_sparks_before_its_pruning(params, train):
    params = {"minInstancesPerNode": 20, **params}
    mine, sparks = both("DecisionTreeClassifier")
    ours, theirs = mine(**params).fit(TRAIN), sparks(**params).fit(train)
    assert pruned(body(ours).splitlines()) == body(theirs).splitlines()


def test_sparse_one_hot_and_many_valued_features_split_as_in_spark(spark):
    from pyspark.ml.linalg import Vectors

    matrix, categories, labels = awkward(2000)
    rows = [(Vectors.dense(row), float(label)) for row, label in zip(matrix.to_dense(), labels)]
    frame = spark.createDataFrame(rows, ["features", "label"]).coalesce(1)
    frame = frame.withMetadata("features", metadata(matrix.width, categories))
    mine, sparks = both("DecisionTreeRegressor")
    params = {"maxBins": 700, "maxDepth": 9, "minInstancesPerNode": 5, "minInfoGain": 0.5}
    data = table(replace(matrix, layout="sparse"), categories, label=labels)
    ours, theirs = mine(**params).fit(data), sparks(**params).fit(frame)
    expected = [row.prediction for row in theirs.transform(frame).select("prediction").collect()]
    assert_allclose(column(ours.transform(data), "prediction"), expected, rtol=1e-9)


def pruned(lines):
    """Merge sibling leaves that predict the same class, as Spark does."""
    kept = []
    for line in lines:
        kept.append(line)
        while len(kept) >= 4 and "Predict" in kept[-1] and kept[-1] == kept[-3]:
            kept[-4:] = [kept[-1][1:]]
    return kept


STAGES = [
    ("DecisionTreeClassifier", {"labelCol": "grade", "weightCol": "w"}),
    ("RandomForestClassifier", {"labelCol": "grade", "impurity": "entropy", "numTrees": 4}),
    ("DecisionTreeRegressor", {"labelCol": "amount", "varianceCol": "variance"}),
    ("RandomForestRegressor", {"labelCol": "amount", "weightCol": "w", "numTrees": 3}),
    ("GBTClassifier", {"labelCol": "flag", "maxIter": 2, "subsamplingRate": 0.8}),
    ("GBTRegressor", {"labelCol": "amount", "maxIter": 2, "stepSize": 0.0005}),
]


@pytest.mark.parametrize("saver", ["firesteel", "spark"])
@pytest.mark.parametrize(("name", "params"), STAGES)
def test_a_saved_model_means_the_same_in_the_other_library(name, params, saver, train, test, tmp_path):
    from pyspark.ml.linalg import DenseVector

    path, params = str(tmp_path / "model"), {"leafCol": "leaf", "maxDepth": 6, "seed": 3, **params}
    mine, sparks = both(name)
    my_model, sparks_model = both(name.replace("ifier", "ificationModel").replace("ssor", "ssionModel"))
    if saver == "spark":
        (theirs := sparks(**params).fit(train)).save(path)
        ours = my_model.load(path)
    else:
        (ours := mine(**params).fit(TRAIN)).save(path)
        theirs = sparks_model.load(path)
    assert ours.toDebugString == theirs.toDebugString
    for model in (ours, theirs) if name == "DecisionTreeClassifier" else ():
        model.setThresholds([0.2, 0.5, 0.3])
    assert_same_scores(ours, theirs, test)
    for method in ("predict", "predictLeaf", "predictRaw", "predictProbability")[
        : 4 if "Class" in name else 2
    ]:
        found, expected = (
            getattr(ours, method)(Vectors.dense(NEW[0])),
            getattr(theirs, method)(DenseVector(NEW[0])),
        )
        assert_allclose(np.array(found), np.array(expected), rtol=1e-9)
    if "Tree" not in name:
        assert (ours.getNumTrees, ours.totalNumNodes) == (theirs.getNumTrees, theirs.totalNumNodes)
        assert ours.treeWeights == theirs.treeWeights
        assert [body(tree) for tree in ours.trees] == [body(tree) for tree in theirs.trees]


def test_saved_nodes_equal_sparks(train, tmp_path):
    from pyarrow import parquet

    mine, sparks = both("DecisionTreeRegressor")
    params = {"labelCol": "amount", "weightCol": "w", "maxDepth": 3}
    mine(**params).fit(TRAIN).save(tmp_path / "ours")
    sparks(**params).fit(train).save(str(tmp_path / "theirs"))
    ours, theirs = (parquet.read_table(tmp_path / name / "data").flatten() for name in ("ours", "theirs"))
    assert ours.schema.equals(theirs.schema)
    for name in ours.column_names:
        assert_allclose(np.hstack(ours[name].to_pylist()), np.hstack(theirs[name].to_pylist()), rtol=1e-9)


def test_a_forest_ranks_new_rows_as_well_as_sparks(train, test):
    mine, sparks = both("RandomForestClassifier")
    params = {"labelCol": "flag", "numTrees": 60, "maxDepth": 6, "seed": 1}
    ours = column(mine(**params).fit(TRAIN).transform(TEST), "probability")[:, 1]
    theirs = [row.probability[1] for row in sparks(**params).fit(train).transform(test).collect()]
    assert roc_auc_score(NEW_COLUMNS["flag"], ours) > roc_auc_score(NEW_COLUMNS["flag"], theirs) - 0.01


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("GBTClassifier", {"labelCol": "flag", "stepSize": 0.3, "minInfoGain": 0.03}),
        ("GBTClassifier", {"labelCol": "flag", "weightCol": "w", "minWeightFractionPerNode": 0.05}),
        ("GBTRegressor", {"labelCol": "amount", "maxBins": 50, "featureSubsetStrategy": "auto"}),
        ("GBTRegressor", {"labelCol": "amount", "weightCol": "w", "lossType": "absolute", "stepSize": 0.7}),
    ],
)
def test_boosted_trees_equal_sparks(name, params, train, test, tmp_path):
    from pyarrow import parquet

    params = {"maxIter": 4, "maxDepth": 3, "minInstancesPerNode": 20, "leafCol": "leaf", **params}
    mine, sparks = both(name)
    ours, theirs = mine(**params).fit(TRAIN), sparks(**params).fit(train)
    assert splits(ours) == splits(theirs)
    assert_same_scores(ours, theirs, test)
    for loss in [()] if name == "GBTClassifier" else [("squared",), ("absolute",)]:
        assert_allclose(
            ours.evaluateEachIteration(TEST, *loss), theirs.evaluateEachIteration(test, *loss), 1e-9
        )
    ours.save(tmp_path / "ours")
    theirs.save(str(tmp_path / "theirs"))
    found, expected = (
        parquet.read_table(tmp_path / each / "data")
        .flatten()
        .sort_by([("treeID", "ascending"), ("nodeData.id", "ascending")])
        for each in ("ours", "theirs")
    )
    for field in ("prediction", "impurity", "impurityStats", "rawCount", "gain"):
        a, b = (np.hstack(nodes[f"nodeData.{field}"].to_pylist()) for nodes in (found, expected))
        known = (b != -1) | (field != "impurity")  # Spark stores -1 where a node found no valid split.
        assert_allclose(a[known], b[known], rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("GBTClassifier", {"labelCol": "flag", "validationTol": 0.03, "stepSize": 0.3}),
        ("GBTRegressor", {"labelCol": "amount", "weightCol": "w", "validationTol": 0.06}),
    ],
)
def test_validation_stops_where_sparks_does(name, params, train, test):
    params = {"maxDepth": 2, "stepSize": 0.2, "validationIndicatorCol": "held", **params}
    marked = train.selectExpr("*", "CASE WHEN w <= 2.8 THEN w * 1000 % 4 < 1 END AS held")
    held = pa.array(COLUMNS["w"] * 1000 % 4 < 1, mask=COLUMNS["w"] > 2.8)
    mine, sparks = both(name)
    ours, theirs = (
        mine(**params).fit(table(X, CATEGORIES, held=held, **COLUMNS)),
        sparks(**params).fit(marked),
    )
    assert 2 < ours.getNumTrees == theirs.getNumTrees < 20
    assert_same_scores(ours, theirs, test)


def test_spark_scores_missing_values_alike_unless_saving_warned(spark, tmp_path):
    mine, _ = both("GBTRegressor")
    _, sparks_model = both("GBTRegressionModel")
    for slot in (4, 0):  # a category, and then a number
        x = X.copy()
        x[COLUMNS["amount"] < -1, slot] = np.nan
        data, path = table(x, CATEGORIES, **COLUMNS), str(tmp_path / str(slot))
        ours = mine(labelCol="amount", maxIter=3, handleInvalid="keep").fit(data)
        with pytest.warns(InterchangeWarning, match="slot 0") if slot == 0 else nullcontext():
            ours.save(path)
        rows = sparks_model.load(path).transform(to_spark(spark, x, {})).select("prediction").collect()
        same = np.isclose(column(ours.transform(data), "prediction"), [row[0] for row in rows], 1e-9)
        assert same[~np.isnan(x[:, slot])].all()
        assert same.all() == (slot == 4)


def test_numbers_print_as_java_prints_them(spark):
    from firesteel.ml.tree.text import java_double

    values = [0.0, -0.0, 1.0, 0.001, 0.00099, -2.5e-7, 9999999.5, 1e7, 123456789.125, -4e21, float("inf")]
    assert_array_equal([*map(java_double, values)], [*map(spark._jvm.java.lang.Double.toString, values)])
