"""ColumnTransformer against scikit-learn and hand-written pipelines, and the columns that it chooses."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from firesteel.core.errors import FiresteelError, StorageError
from firesteel.engine import open_frame
from firesteel.engine.local import LocalDataset
from firesteel.ml import Pipeline, PipelineModel, Transformer, feature
from firesteel.ml.classification import LogisticRegression
from firesteel.ml.evaluation import BinaryClassificationEvaluator
from firesteel.ml.feature import (
    ColumnSelector,
    ColumnTransformer,
    ColumnTransformerModel,
    Imputer,
    OneHotEncoder,
    StandardScaler,
    StringIndexer,
)
from firesteel.ml.param.shared import HasInputCol, HasOutputCol
from firesteel.ml.tuning import CrossValidator, ParamGridBuilder
from firesteel.ml.util import DefaultParamsReadable, DefaultParamsWritable
from tests.compare import MLLIB, assert_same_frame, column

pytestmark = pytest.mark.filterwarnings("ignore::firesteel.core.errors.InterchangeWarning")

NUMERIC, TEXT = ColumnSelector("numeric"), ColumnSelector("string")


def people(rows=400, seed=0):
    random = np.random.default_rng(seed)
    pay = random.lognormal(size=rows)
    return pd.DataFrame(
        {
            "age": random.integers(18, 80, rows),
            "pay": np.where(random.random(rows) < 0.2, np.nan, pay),
            "town": random.choice(["Oslo", "Lima", "Zürich"], rows, p=[0.5, 0.3, 0.2]),
            "note": random.choice(["Late again", "on time", "late"], rows),
            "member": random.random(rows) < 0.5,
            "label": (np.log(pay) + random.normal(size=rows) > 0).astype(float),
        }
    )


PEOPLE = people()


def cells(frame, name="features"):
    return np.array([vector.toArray() for vector in column(frame, name)])


def labels(frame, name="features"):
    slots = open_frame(frame).schema[name].slots
    return [slots.label(slot) for slot in range(slots.size)]


def made(*groups, table=PEOPLE, **settings):
    return ColumnTransformer(list(groups), **settings).fit(table).transform(table)


def usual(imputer=None):
    numbers = [imputer or Imputer(strategy="mean"), StandardScaler(withMean=True)]
    return ColumnTransformer([("numbers", numbers, ["pay"]), ("towns", OneHotEncoder(), "town")])


@pytest.fixture
def passes(monkeypatch):
    made, aggregate = [], LocalDataset.aggregate
    monkeypatch.setattr(LocalDataset, "aggregate", lambda *given: made.append(1) or aggregate(*given))
    return made


def test_it_equals_scikit_learn():
    from sklearn import compose, impute, pipeline, preprocessing

    numbers = pipeline.make_pipeline(impute.SimpleImputer(), preprocessing.MinMaxScaler())
    towns = preprocessing.OneHotEncoder(categories=[["Oslo", "Lima", "Zürich"]], handle_unknown="ignore")
    groups = [("n", numbers, ["pay"]), ("t", towns, ["town"]), ("d", "drop", ["note", "label"])]
    peer = compose.ColumnTransformer(groups, remainder="passthrough", sparse_threshold=0).fit(PEOPLE)
    ours = [
        ("n", Pipeline(stages=[Imputer(), feature.MinMaxScaler()]), ["pay"]),
        ("t", OneHotEncoder(handleInvalid="keep"), ["town"]),
        ("d", "drop", ["note"]),
    ]
    new = people(seed=1).replace({"town": {"Lima": "Quito"}})
    found = ColumnTransformer(ours, remainder="passthrough").fit(PEOPLE).transform(new)
    np.testing.assert_allclose(cells(found), peer.transform(new).astype(float), atol=1e-9)
    assert list(found.columns) == [*PEOPLE.columns, "features"]


def test_each_shape_of_stage_equals_sparks_own_wired_by_hand(spark):
    frame, ml = spark.createDataFrame(PEOPLE).coalesce(1), MLLIB
    by_hand = [
        ml.Imputer(inputCols=["age", "pay"], outputCols=["a", "p"]),
        ml.VectorAssembler(inputCols=["a", "p"], outputCol="v"),
        ml.StandardScaler(inputCol="v", outputCol="scaled"),
        ml.Bucketizer(inputCol="age", outputCol="bin", splits=[0, 30, 60, 99]),
        ml.OneHotEncoder(inputCol="bin", outputCol="bins"),
        ml.Tokenizer(inputCol="note", outputCol="words"),
        ml.HashingTF(inputCol="words", outputCol="terms", numFeatures=8),
        ml.FeatureHasher(inputCols=["town", "member"], outputCol="hashed", numFeatures=4),
        ml.VectorAssembler(inputCols=["scaled", "bins", "terms", "hashed"], outputCol="features"),
    ]
    found = made(
        ([Imputer(), StandardScaler()], ["age", "pay"]),
        ([feature.Bucketizer(splits=[0, 30, 60, 99]), OneHotEncoder()], "age"),
        ([feature.Tokenizer(), feature.HashingTF(numFeatures=8)], "note"),
        (feature.FeatureHasher(numFeatures=4), ["town", "member"]),
    )
    expected = ml.Pipeline(stages=by_hand).fit(frame).transform(frame)
    np.testing.assert_allclose(cells(found), cells(expected), atol=1e-9)


def test_slots_are_named_after_the_users_columns():
    found = made(
        ("numbers", [Imputer(addIndicators=True), StandardScaler()], ["pay"]),
        ("towns", OneHotEncoder(dropLast=False), "town"),
        ("products", [Imputer(), feature.Interaction()], ["age", "pay"]),
        ("raw", "passthrough", bool),
    )
    towns = ["town=Oslo", "town=Lima", "town=Zürich"]
    assert labels(found) == ["pay", "pay_missing", *towns, "age:pay", "member"]
    assert "__g" not in str(open_frame(found).schema["features"].metadata())


def test_numbers_are_one_hot_encoded_as_categories_unless_they_are_indices():
    table = pd.DataFrame({"zip": [90210, 90210, 10001], "town": ["a", "b", "b"]})
    indexed = StringIndexer(inputCol="town", outputCol="index").fit(table).transform(table)
    found = made((OneHotEncoder(dropLast=False), "zip"), (OneHotEncoder(), "index"), table=indexed)
    assert labels(found) == ["zip=90210", "zip=10001", "town=b"]
    assert labels(made(([Imputer(strategy="mode"), OneHotEncoder()], "zip"), table=table)) == ["zip=90210"]


@pytest.mark.parametrize(
    ("groups", "settings", "expected"),
    [
        ([("n", [], NUMERIC)], {}, {"n": ["age", "pay"]}),
        ([("n", [], NUMERIC)], {"labelCol": "PAY", "weightCol": "age"}, {"n": ["label"]}),
        ([("n", [], NUMERIC), ("a", [], "AGE")], {}, {"n": ["pay"], "a": ["age"]}),
        ([("n", [], NUMERIC), ("i", [], int)], {"excludeCols": ["pay"]}, {"n": ["age"], "i": ["age"]}),
        ([("n", [], ColumnSelector(pattern="^(a|l|m)"))], {}, {"n": ["age", "member"]}),
        ([("n", [], NUMERIC), ("d", "drop", float), ("v", [], ColumnSelector("vector"))], {}, {"n": ["age"]}),
        ([("n", [], int), ("drop", TEXT)], {"remainder": []}, {"n": ["age"], "remainder": ["pay", "member"]}),
        ([("n", [], "label")], {}, {"n": ["label"]}),
    ],
)
def test_which_columns_are_chosen(groups, settings, expected):
    assert ColumnTransformer(groups, **settings).fit(PEOPLE).groups == expected


@pytest.mark.parametrize("arrangement", ["indexed first", "indexed later", "nested", "searched"])
def test_a_pipelines_label_and_weight_never_become_features(arrangement):
    table = PEOPLE.assign(churn=np.where(PEOPLE["label"], "yes", "no"), w=1.5).drop(columns="label")
    chooser = ColumnTransformer([("n", Imputer(), NUMERIC), ("t", OneHotEncoder(), TEXT)])
    indexer, learner = StringIndexer(inputCol="churn", outputCol="y"), LogisticRegression(labelCol="y")
    search = CrossValidator(
        estimator=learner.setWeightCol("w"),
        estimatorParamMaps=[{}],
        evaluator=BinaryClassificationEvaluator(labelCol="y"),
    )
    stages = {
        "indexed first": [indexer, chooser, learner],
        "indexed later": [chooser, indexer, learner],
        "nested": [Pipeline(stages=[indexer, chooser]), learner],
        "searched": [chooser, indexer, search],
    }[arrangement]
    found = Pipeline(stages=stages).fit(table).transform(table.drop(columns=["churn", "w"]))
    assert {label.partition("=")[0] for label in labels(found)} == {"age", "pay", "town", "note"}
    assert not chooser.isSet("excludeCols")


def test_the_column_that_a_label_was_indexed_from_is_left_out():
    table = StringIndexer(inputCol="note", outputCol="y").fit(PEOPLE).transform(PEOPLE)
    assert ColumnTransformer([("t", OneHotEncoder(), TEXT)], labelCol="y").fit(table).groups == {
        "t": ["town"]
    }


def test_independent_estimators_share_their_passes(passes):
    ColumnTransformer(
        [
            ([Imputer(), StandardScaler()], "pay"),
            (OneHotEncoder(), TEXT),
            (StandardScaler(withMean=True), "age"),
        ]
    ).fit(PEOPLE)
    assert len(passes) == 2


def test_a_grid_fits_what_it_does_not_change_once(passes):
    stage = usual(imputer := Imputer())
    grid = ParamGridBuilder().addGrid(imputer.strategy, ["mean", "mode"]).build()
    first, second = stage.fit(PEOPLE, grid)
    assert len(passes) == 1 + 2 * 2 and first.stagesOf("towns") == second.stagesOf("towns")
    for model, strategy in ((first, "mean"), (second, "mode")):
        alone = usual(Imputer(strategy=strategy)).fit(PEOPLE)
        np.testing.assert_array_equal(cells(model.transform(PEOPLE)), cells(alone.transform(PEOPLE)))
    assert not imputer.isSet("strategy")


def test_a_search_scores_as_separate_fits_do_and_saves(tmp_path):
    table, evaluator = PEOPLE.assign(fold=np.arange(len(PEOPLE)) % 2), BinaryClassificationEvaluator()
    chooser = usual(imputer := Imputer()).setRemainder(OneHotEncoder()).setExcludeCols(["age"])
    pipeline = Pipeline(stages=[chooser, LogisticRegression()])
    builder = ParamGridBuilder().addGrid(imputer.strategy, ["mean", "mode"])
    grid = builder.addGrid(chooser.remainder, ["drop"]).build() + [{}]
    search = CrossValidator(
        estimator=pipeline, estimatorParamMaps=grid, evaluator=evaluator, foldCol="fold", numFolds=2
    )
    search.save(tmp_path)
    halves = [PEOPLE[table["fold"] == fold] for fold in (0, 1)]
    expected = [
        np.mean([evaluator.evaluate(pipeline.fit(a, point).transform(b)) for a, b in (halves, halves[::-1])])
        for point in grid
    ]
    assert CrossValidator.load(tmp_path).fit(table).avgMetrics == pytest.approx(expected, abs=1e-9)


def random_ids():
    random = np.random.default_rng(0)
    ids = random.integers(1500, size=3000).astype(str)
    return pd.DataFrame({"id": ids, "y": random.integers(2, size=3000)})


def test_a_target_encoder_inside_never_shows_a_row_its_own_label():
    table = random_ids()
    chooser = ColumnTransformer([(feature.TargetEncoder(handleInvalid="keep"), TEXT)], labelCol="y")
    model, training = chooser.fitTransform(table)
    assert abs(np.corrcoef(cells(training)[:, 0], table["y"])[0, 1]) < 0.08
    assert np.corrcoef(cells(model.transform(table.copy()))[:, 0], table["y"])[0, 1] > 0.4
    fitted = Pipeline(stages=[chooser, LogisticRegression(labelCol="y")]).fit(table)
    assert fitted.stages[1].summary.areaUnderROC == pytest.approx(0.5, abs=0.05)


def test_a_target_encoder_inside_is_out_of_fold_on_spark(spark):
    chooser = ColumnTransformer([(feature.TargetEncoder(handleInvalid="keep"), TEXT)])
    frame = spark.createDataFrame(random_ids().rename(columns={"y": "label"})).repartition(2)
    spark.conf.set("spark.firesteel.collectLimit", "0")
    try:
        rows = chooser.fitTransform(frame)[1].collect()
    finally:
        spark.conf.unset("spark.firesteel.collectLimit")
    assert abs(np.corrcoef([(row.features[0], row.label) for row in rows], rowvar=False)[0, 1]) < 0.08


def test_spark_runs_the_export_without_leftover_columns(spark, session, tmp_path):
    groups = [
        ([Imputer(addIndicators=True), StandardScaler()], "pay"),
        (feature.TargetEncoder(), "note"),
        ([feature.RareCategoryGrouper(topK=1), OneHotEncoder()], "town"),
        (feature.CyclicalEncoder(period=10), "age"),
    ]
    model, new = ColumnTransformer(groups).fit(PEOPLE), people(30, seed=2)
    model.toStockStages().save(tmp_path)
    theirs = MLLIB.PipelineModel.load(str(tmp_path)).transform(spark.createDataFrame(new))
    assert theirs.columns == [*new.columns, "features"]
    np.testing.assert_allclose(cells(theirs), cells(model.transform(new)), atol=1e-9)
    reloaded = PipelineModel.load(tmp_path).transform(session.createDataFrame(new))
    assert reloaded.columns == theirs.columns
    assert_same_frame(reloaded.select("features"), theirs.select("features"), layout=False)


def test_skipped_rows_leave_the_other_columns_in_step():
    stage = ColumnTransformer([(OneHotEncoder(), "town"), ([], "pay")], handleInvalid="skip")
    found = stage.fit(PEOPLE[PEOPLE["town"] != "Lima"]).transform(PEOPLE)
    expected = PEOPLE[(PEOPLE["town"] != "Lima") & PEOPLE["pay"].notna()]
    pd.testing.assert_frame_equal(found.drop(columns="features"), expected)
    np.testing.assert_array_equal(cells(found), np.c_[expected["town"] == "Oslo", expected["pay"]])


class Length(Transformer, HasInputCol, HasOutputCol, DefaultParamsReadable, DefaultParamsWritable):
    def _transform(self, table):
        return table.assign(**{self.getOutputCol(): table[self.getInputCol()].str.len()})


def test_a_users_own_stage_runs_and_saves_but_is_not_exported(tmp_path):
    ColumnTransformer([([Length(), StandardScaler()], TEXT)]).fit(PEOPLE).save(tmp_path)
    found = (model := ColumnTransformerModel.load(tmp_path)).transform(PEOPLE)
    lengths = PEOPLE[["town", "note"]].map(len)
    np.testing.assert_allclose(cells(found), lengths / lengths.std())
    assert list(found.columns) == [*PEOPLE.columns, "features"] and labels(found) == ["town", "note"]
    with pytest.raises(StorageError, match="^Length: Spark has no class"):
        model.toStockStages()


def test_the_model_keeps_the_columns_of_training():
    model = ColumnTransformer([("n", [], int)]).fit(PEOPLE).setOutputCol("out")
    assert labels(model.transform(PEOPLE.assign(extra=1)), "out") == ["age"]
    with pytest.raises(FiresteelError, match="no group 'm'"):
        model.stagesOf("m")


@pytest.mark.parametrize(
    ("groups", "fault"),
    [
        ([Imputer()], "not a tuple"),
        ([("a", Imputer, "pay")], "not a stage"),
        ([("a", "pay", Imputer())], "'pay' is not a stage"),
        ([("a", ["drop"], "pay")], "Pass it alone"),
        ([("a", LogisticRegression(), "pay")], "LogisticRegression lacks inputCol or outputCol"),
        ([("a", [], "pay"), ("a", [], "age")], "cannot be named 'a'"),
        ([("a", [], list)], "no type"),
        ([("a", [], "payy")], "no column 'payy'. Did you mean 'pay'"),
        ([("a", [], ColumnSelector("date"))], "no group has a column"),
        ([("a", [], "town")], r"column 'town' is of type string \(such as"),
        ([("a", Imputer(inputCol="age"), "pay")], "Imputer in group 'a' has inputCol='age'"),
        ([("a", StandardScaler(), ["age", "pay"])], "column 'pay' holds NaN"),
        ([("a", [StringIndexer(), feature.Tokenizer()], "town")], "column 'town' is of type double"),
    ],
)
def test_bad_groups(groups, fault):
    with pytest.raises(FiresteelError, match=fault):
        made(*groups)


def test_a_bad_pattern():
    with pytest.raises(FiresteelError, match=r"^ColumnSelector: the pattern '\(' is invalid"):
        ColumnSelector(pattern="(")


@pytest.mark.parametrize(
    "earlier",
    [
        [feature.RFormula(formula="churn ~ age", featuresCol="other")],
        [
            feature.Binarizer(inputCol="churn", outputCol="label", threshold=0.5),
            StringIndexer(inputCol="churn", outputCol="index"),
            feature.Binarizer(inputCol="index", outputCol="again", threshold=0.5),
        ],
    ],
)
def test_a_selector_leaves_out_the_labels_source_and_what_is_made_from_it(earlier):
    table = people()[["age", "label"]].rename(columns={"label": "churn"})
    stages = [*earlier, ColumnTransformer([("all", "passthrough", NUMERIC)]), LogisticRegression()]
    assert Pipeline(stages=stages).fit(table).stages[-2].groups == {"all": ["age"]}


def test_a_category_that_looks_like_an_alias_drops_no_column_from_stock_stages():
    table = pd.DataFrame({"id": [1, 2, 3], "it's": ["it's \\", "x AS `id`", "x AS `id`"]})
    model = ColumnTransformer([([feature.RareCategoryGrouper(), OneHotEncoder()], "it's")]).fit(table)
    made = model.toStockStages().transform(table)
    assert list(made.columns) == ["id", "it's", "features"]
    assert column(made, "features") == column(model.transform(table), "features")


@pytest.mark.parametrize("settings", [{"labelCol": "lable"}, {"transformers": [("drop", ["lable"])]}])
def test_a_misspelled_column_to_leave_out_is_refused(settings):
    stage = ColumnTransformer(**{"transformers": [], "remainder": "passthrough"} | settings)
    with pytest.raises(FiresteelError, match="ColumnTransformer: there is no column 'lable'"):
        stage.fit(people()[["age", "label"]])


def test_a_stored_pandas_index_is_no_feature():
    table = pa.Table.from_pandas(people().sort_values("label")[["age", "label"]])
    assert ColumnTransformer([], remainder="passthrough").fit(table).groups == {"remainder": ["age"]}
