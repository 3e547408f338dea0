"""What pandas, Polars and Arrow tables keep, between separate calls and after their owner edits them."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score

from firesteel.core.errors import FiresteelError
from firesteel.ml.linalg import DenseVector, SparseVector
from tests.compare import OURS as ml
from tests.compare import column
from tests.pipeline.stages import table


def assembler(*names, **settings):
    return ml.VectorAssembler(inputCols=list(names), outputCol="features", **settings)


def indexed(frame):
    return ml.StringIndexer(inputCol="shop", outputCol="id").fit(frame).transform(frame)


def splits_on_categories(assembled):
    return " in {" in ml.DecisionTreeClassifier().fit(assembled).toDebugString


@pytest.mark.parametrize(
    "edit",
    [
        lambda frame: frame.select("id", "label").slice(5),
        lambda frame: frame.filter(pl.col("x") > -1).sort("x"),
        lambda frame: frame.filter(pl.col("x") > -1).to_arrow(),
        lambda frame: frame.to_pandas().merge(pd.DataFrame({"fold": [0, 1]})),
    ],
)
def test_indices_stay_categorical_in_polars(edit):
    assert splits_on_categories(assembler("id").transform(edit(indexed(pl.from_arrow(table())))))


def test_indices_stay_categorical_after_a_pandas_merge():
    merged = indexed(table().to_pandas()).merge(pd.DataFrame({"fold": [0, 1]}))
    assert splits_on_categories(assembler("id").transform(merged))


def test_another_column_of_the_same_name_is_not_taken_for_indices():
    frame = indexed(pl.from_arrow(table()))
    assert not splits_on_categories(assembler("id").transform(frame.with_columns(id=pl.col("fold") * 1.0)))
    frame = indexed(table().to_pandas())
    frame["id"] = frame["x"]
    assert not splits_on_categories(assembler("id").transform(frame))


def test_each_polars_frame_keeps_its_own_labels():
    frames = [indexed(pl.DataFrame({"shop": names})).select("id") for names in (["a", "b"], ["c", "d"])]
    names = ml.IndexToString(inputCol="id", outputCol="name")
    assert [names.transform(frame)["name"].to_list() for frame in frames] == [["a", "b"], ["c", "d"]]


def test_polars_vectors_keep_their_meaning_through_filters_and_files(tmp_path, session):
    frame = assembler("id", "x").transform(indexed(pl.from_arrow(table())))
    frame.select("features", "label").sample(500, seed=1).write_parquet(tmp_path / "rows")
    frame = pl.read_parquet(tmp_path / "rows")
    tree = ml.DecisionTreeClassifier().fit(frame)
    assert " in {" in tree.toDebugString
    scored = tree.transform(frame).sort("label").slice(20)
    expected = roc_auc_score(scored["label"], scored["probability"].struct.field("values").list.get(1))
    queried = ml.SQLTransformer(statement="SELECT rawPrediction, label FROM __THIS__").transform(scored)
    for each in (scored, scored.drop("probability"), scored.to_arrow(), queried):
        assert ml.BinaryClassificationEvaluator().evaluate(each) == pytest.approx(expected)
    assert " in {" in ml.DecisionTreeClassifier().fit(session.createDataFrame(frame)).toDebugString
    stored = session.read.parquet(str(tmp_path / "rows"))
    assert column(stored, "features") == column(frame, "features")
    first = DenseVector(scored["rawPrediction"][0]["values"])
    assert session.createDataFrame(scored).first().rawPrediction == first


@pytest.mark.parametrize("convert", [pa.Table.to_pandas, pl.from_arrow])
def test_a_summary_describes_the_table_as_it_was_fitted(convert):
    frame = convert(table())
    model = ml.Pipeline(stages=[assembler("x"), ml.LogisticRegression()]).fit(frame)
    accuracy = np.mean(np.equal(column(model.transform(frame), "prediction"), column(frame, "label")))
    if isinstance(frame, pd.DataFrame):
        frame["label"] = 1 - frame["label"]
    else:
        frame.replace_column(3, 1 - frame["label"])
    assert model.stages[-1].summary.accuracy == pytest.approx(accuracy)


def test_columns_that_no_stage_reads_come_back_as_they_were():
    columns = [[1.0, None], [1, 2], pa.array(["a", "b"], pa.string_view()), [datetime.time(9), None]]
    arrow = pa.table(columns, names=["x", "twice", "twice", "clock"])
    assert assembler("x", handleInvalid="skip").transform(arrow).select(range(4)).equals(arrow.slice(0, 1))
    rows = [[1.0, "a", datetime.datetime(2020, 1, 1)], [2.0, "b", None]]
    frame = pd.DataFrame(rows, [7, 7], pd.Index(["x", "twice", "twice"], name="kind"), dtype=object)
    pd.testing.assert_frame_equal(assembler("x").transform(frame).iloc[:, :3], frame)


def test_pandas_columns_may_be_numbered():
    result = assembler("1", "0").transform(pd.DataFrame([[1.0, 2.0]]))
    assert list(result.columns) == [0, 1, "features"] and result["features"][0] == DenseVector([2, 1])


@pytest.mark.parametrize("first, last", [(1, 1.5), (Decimal("1.5"), Decimal("1000.25"))])
def test_a_late_row_may_widen_a_column_of_objects(first, last):
    frame = pd.DataFrame({"a": pd.Series([first] * 500 + [last], dtype=object)})
    assert ml.Imputer(inputCol="a", outputCol="b").fit(frame).transform(frame)["b"].iloc[-1] == last


def test_late_text_among_numbers_is_named():
    with pytest.raises(FiresteelError, match="VectorAssembler: column 'a' is of type string"):
        assembler("a").transform(pd.DataFrame({"a": [1] * 500 + ["n/a"]}))


def test_unusual_arrow_storage_is_read():
    views = pa.table({"shop": pa.array(["b", "a", "b", None], pa.string_view())})
    indexer = ml.StringIndexer(inputCol="shop", outputCol="id", handleInvalid="skip")
    assert column(indexer.fit(views).transform(views), "id") == [0, 1, 0]
    hidden = pa.table({"a": pa.array([1, None]).dictionary_encode(null_encoding="encode")})
    with pytest.raises(FiresteelError, match="column 'a' holds null"):
        assembler("a").transform(hidden)


def test_words_in_pandas_work_as_lists_and_survive_a_file(tmp_path):
    frame = ml.Tokenizer(inputCol="text", outputCol="words").transform(pd.DataFrame({"text": ["a b", "c"]}))
    assert frame["words"].tolist() == [["a", "b"], ["c"]]
    assert frame["words"].list.len().tolist() == [2, 1]
    assert frame.explode("words")["words"].tolist() == ["a", "b", "c"]
    assert frame["words"].describe()["unique"] == 2
    pd.concat([frame, frame]).iloc[1:3].to_parquet(tmp_path / "rows")
    assert pd.read_parquet(tmp_path / "rows")["words"].map(" ".join).tolist() == ["c", "a b"]


@pytest.mark.parametrize("last, label", [("new", "new"), (7, "7")])
def test_repeated_text_objects_are_read_afresh_by_each_call(last, label):
    twin = "".join(["a", "b"])  # equal to "ab", and another object
    frame = pd.DataFrame({"shop": pd.Series(["ab", None, "é", twin, np.nan] * 5000, dtype=object)})
    indexer = ml.StringIndexer(inputCol="shop", outputCol="id", handleInvalid="keep")
    model = indexer.fit(frame)
    assert model.labels == ["ab", "é"]
    frame.iloc[-2, 0] = last
    assert model.transform(frame)["id"].tolist()[-7:] == [0, 2, 0, 2, 1, 2, 2]
    assert indexer.fit(frame).labels == ["ab", "é", label]


@pytest.mark.parametrize("last", [DenseVector([5, 6]), SparseVector(2, {0: 5, 1: 6})])
def test_vector_objects_are_read_afresh_by_each_call(last):
    frame = pd.DataFrame({"v": [DenseVector(row) for row in np.array([[1.0, 3], [2, 4]]).T] + [last]})
    assert column(assembler("v").transform(frame), "features") == column(frame, "v")
    frame["v"][0].values[0] = 9
    assert assembler("v").transform(frame)["features"][0] == DenseVector([9, 2])


@pytest.mark.parametrize("rows", [3, 70_000])
def test_a_new_pandas_column_can_be_edited(rows):
    result = ml.Binarizer(inputCol="x", outputCol="y").transform(pd.DataFrame({"x": np.ones(rows)}))
    result.loc[0, "y"] = 5.0
    assert result["y"].sum() == rows + 4


def test_an_edit_to_a_pandas_result_does_not_reach_the_original():
    frame = pd.DataFrame({"shop": ["a", "b"], "x": [1.0, 2.0]})
    result = indexed(frame)
    result.loc[0, :] = ["z", 0.0, 1.0]
    assert frame.to_dict("list") == {"shop": ["a", "b"], "x": [1.0, 2.0]}
