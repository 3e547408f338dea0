"""What a model records of its training, with no Spark."""

import copy
import gc
import json
import pickle
import threading
import weakref

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from firesteel.cli.inspecting import description
from firesteel.core.errors import IllegalArgumentException, StorageError
from firesteel.core.provenance import (
    MEMORY,
    SOURCES_KEY,
    Source,
    sources_from_json,
    sources_in_snapshots,
    sources_to_json,
)
from firesteel.engine.past.sources import sources_of
from firesteel.ml import Pipeline, PipelineModel, Transformer
from firesteel.ml.evaluation import RegressionEvaluator
from firesteel.ml.feature import Imputer, ImputerModel, SQLTransformer, VectorAssembler
from firesteel.ml.param import Param, Params
from firesteel.ml.provenance import notice, provenanceOf, trainingSnapshot
from firesteel.ml.provenance.masking import masked_sql
from firesteel.ml.regression import LinearRegression, LinearRegressionModel
from firesteel.ml.tuning import CrossValidator, CrossValidatorModel
from firesteel.sql import DataFrame, Window
from firesteel.sql import functions as F

TABLE = pa.table({"id": np.arange(100), "x": np.arange(100.0) % 7, "city": ["Oslo", "Lima"] * 50})


@pytest.fixture
def read(session, tmp_path):
    def read(name):
        parquet.write_table(TABLE, tmp_path / name)
        return session.read.parquet(str(tmp_path / name))

    return read


def fit(frame):
    return Imputer(inputCol="x", outputCol="y").fit(frame)


def names(sources):
    return [each.paths[0].rpartition("/")[2] if each.paths else each.kind for each in sources]


def test_a_model_records_its_files_filters_split_schema_and_rows(read, tmp_path):
    kept = read("a").where((F.col("city") == "Oslo") & (F.col("id") >= 10))
    train = kept.join(read("b").select("id").where("id < 90"), "id").randomSplit([3, 1], seed=7)[0]
    fit(train).save(tmp_path / "model")
    record = provenanceOf(tmp_path / "model")
    assert record.sources == tuple(
        Source("files", format="parquet", paths=(str(tmp_path / n),)) for n in "ab"
    )
    assert record.steps == [
        {"kind": "filter", "condition": "((city = 'Oslo') AND (id >= 10))", "of": [str(tmp_path / "a")]},
        {"kind": "filter", "condition": "(id < 90)", "of": [str(tmp_path / "b")]},
        {"kind": "join", "how": "inner"},
        {"kind": "sample", "low": 0.0, "high": 0.75, "seed": 7},
    ]
    assert record.rowCount == len(train.collect()) < 40
    assert record.schema == train.schema.jsonValue()
    assert record.params[0]["params"]["strategy"] == "mean" and record.versions["numpy"] == np.__version__
    assert f"  Source: {tmp_path / 'b'}" in description(str(tmp_path / "model"), 5)


def test_sources_outlast_every_operator(read, session):
    a, b = read("a"), read("b")
    b.createOrReplaceTempView("provenance_b")
    of_one = [
        a.cache().orderBy("x").limit(3).localCheckpoint(),
        a.groupBy("city").pivot("x", [1.0]).count().distinct(),
        a.rollup("city").agg(F.collect_set("x"), F.percentile_approx("x", 0.5)),
        a.unpivot("city", "x", "key", "value").dropna().sampleBy("key", {"x": 0.5}, 1),
        a.select(F.explode(F.array("x")), F.rank().over(Window.orderBy("id"))).sample(True, 0.5),
        a.mapInArrow(lambda batches: batches, a.schema).describe(),
        a.freqItems(["city"]),
    ]
    assert [names(sources_of(each)) for each in of_one] == [["a"]] * len(of_one)
    of_both = [
        a.union(b),
        a.exceptAll(b),
        a.where("id IN (SELECT id FROM provenance_b)"),
        a.where("x > (SELECT avg(x) FROM provenance_b)"),
        a.withColumn("top", F.expr("(SELECT max(x) FROM provenance_b)")),
        a.selectExpr("(SELECT max(x) FROM provenance_b) AS top"),
    ]
    assert [names(sources_of(each)) for each in of_both] == [["a", "b"]] * len(of_both)
    assert names(sources_of(session.createDataFrame(TABLE))) == ["memory"]
    session.catalog.dropTempView("provenance_b")


def test_a_search_its_best_model_and_its_last_stage_keep_the_record(read, session, tmp_path):
    read("b").createOrReplaceTempView("provenance_b")
    sql = "SELECT t.* FROM __THIS__ t JOIN provenance_b USING (id) WHERE sha2('pepper', 256) != t.city"
    learner = LinearRegression(labelCol="id")
    stages = [SQLTransformer(statement=sql), VectorAssembler(inputCols=["x"], outputCol="features"), learner]
    model = CrossValidator(
        estimator=Pipeline(stages=stages),
        estimatorParamMaps=[{learner.regParam: 0.25}],
        evaluator=RegressionEvaluator(labelCol="id"),
    ).fit(read("a"))
    session.catalog.dropTempView("provenance_b")
    model.bestModel.stages[-1].setPredictionCol("later")
    record = provenanceOf(model)
    assert (record.estimator, record.rowCount, names(record.sources)) == ("CrossValidator", 100, ["a", "b"])
    assert record.params[-1]["params"].items() >= {"regParam": 0.25, "predictionCol": "prediction"}.items()
    assert "pepper" not in json.dumps(record.asDict())
    model.save(tmp_path / "first")
    loaded = CrossValidatorModel.load(tmp_path / "first").copy()
    loaded.save(tmp_path / "second")
    loaded.bestModel.stages[-1].save(tmp_path / "last")
    last = LinearRegressionModel.load(tmp_path / "last")
    kept = [tmp_path / "second", last, pickle.loads(pickle.dumps(last)), copy.deepcopy(last)]
    assert all(provenanceOf(each) == record for each in [*kept, loaded.toStockStages(), loaded.bestModel])


def test_a_model_that_was_fitted_earlier_keeps_its_own_record(read, tmp_path):
    earlier, other = fit(read("a")), read("b")
    for wrapped in Pipeline(stages=[earlier]).fit(other), PipelineModel([earlier]):
        assert names(provenanceOf(wrapped).sources) == ["a"]
    earlier.save(tmp_path / "old")
    (tmp_path / "old/provenance/record.json").unlink()
    old = ImputerModel.load(tmp_path / "old")
    mixed = Pipeline(stages=[Imputer(inputCol="x", outputCol="z"), old]).fit(other)
    assert names(provenanceOf(mixed).sources) == ["b"]
    assert provenanceOf(old) is None is provenanceOf(tmp_path / "old")
    with pytest.raises(IllegalArgumentException, match="does not record"):
        trainingSnapshot(old)
    with pytest.raises(IllegalArgumentException, match="Only an Iceberg table"):
        trainingSnapshot(mixed)


def test_each_way_to_fit_records_and_none_keeps_the_data_alive(session):
    class Lookup:
        def __call__(self, value):
            return True

    lookup, imputer = Lookup(), Imputer(inputCol="x", outputCol="y")
    frame = session.createDataFrame(TABLE).where(F.udf(lookup, "boolean")("x"))
    models = [
        imputer.fitTransform(frame)[0],
        *imputer.fit(frame, [{}, {}]),
        fit(TABLE),
        fit(TABLE.to_pandas()),
    ]
    held = [weakref.ref(each) for each in (frame._relation.source, frame._relation.operations[0])]
    del frame
    gc.collect()
    assert not any(each() for each in held)
    assert [provenanceOf(each).rowCount for each in models] == [100] * 5


@pytest.mark.parametrize("text", ["", "[]", '{"version": 1}', '{"version": 2}', "[" * 9999])
def test_a_record_that_cannot_be_read_stops_no_load_or_save(text, tmp_path):
    fit(TABLE).save(tmp_path / "model")
    (tmp_path / "model/provenance/record.json").write_text(text)
    ImputerModel.load(tmp_path / "model").save(tmp_path / "again")
    assert (tmp_path / "again/provenance/record.json").read_text() == text
    with pytest.raises(StorageError, match="damaged|newer"):
        provenanceOf(tmp_path / "again")
    assert "Imputer" in "".join(description(str(tmp_path / "again"), 5))
    assert sources_from_json([text]) == ((Source("unknown"),) if text else ())


def test_a_silent_catalog_does_not_hold_up_a_save(session, tmp_path, monkeypatch, caplog):
    relation = session.createDataFrame(TABLE)._relation.read_from(Source("iceberg", "db.t", "lake", 7))
    released = threading.Event()
    monkeypatch.setattr(notice, "open_table", lambda *arguments: released.wait())
    monkeypatch.setattr(notice, "PATIENCE", 0.01)
    fit(DataFrame(relation)).save(tmp_path / "model")
    released.set()
    assert "lake.db.t at snapshot 7, whose tags could not be read" in caplog.text


@pytest.mark.parametrize(
    "sql",
    [
        "password = 'hunter2'",
        "'hunter2' = api_key AND x > 1",
        "api_key BETWEEN 'a' AND 'hunter2'",
        "pwd IN (2, 3) OR pwd = 'hunter2'",
        "CAST(aes_decrypt(x, unbase64('hunter2')) AS STRING) = 'a'",
        "url = 'jdbc:mysql://me:hunter2@db/x'",
        "url LIKE 'https://db/x?sig=hunter2'",
        "x = 'hunter2AbCdEfGhIjKlMn'",
        "headers['Authorization'] = 'hunter2'",
        'x = f("hunter2") -- hunter2',
        r"f(r'\', 'hunter2')",
    ],
)
def test_what_may_be_a_credential_is_masked(sql):
    assert "hunter2" not in masked_sql(sql)


def test_a_users_own_stage_does_not_leak_its_password():
    class Lookup(Transformer):
        password = Param(Params._dummy(), "password", "")
        url = Param(Params._dummy(), "url", "")
        key = Param(Params._dummy(), "key", "")

        def _transform(self, dataset):
            return dataset

    lookup = Lookup()._set(password="hunter2", url="https://me:hunter2@db/x", key="hunter2AbCd/EfGhIjKl")
    model = Pipeline(stages=[lookup, Imputer(inputCol="x", outputCol="y")]).fit(TABLE)
    expected = {"key": "***", "password": "***", "url": "https://***@db/x"}
    assert provenanceOf(model).params[0]["params"] == expected


def test_ordinary_values_are_kept():
    sql = "city IN ('Oslo', 'it\\'s') AND day >= date_sub('2024-01-31', 180) AND (x > -1.5e3 OR c LIKE 'a%')"
    assert masked_sql(sql) == sql
    sql = "date_format(day, 'yyyyMM') > '202401' AND day > date_add(now, extractdays(INTERVAL '-180' DAY))"
    assert masked_sql(sql) == sql


def test_a_filter_that_is_cut_short_says_so():
    text = masked_sql(f"id IN ({', '.join([repr('hunter2' * 9)] * 300)}) AND x > 5")
    assert text.endswith("...") and "hun" not in text


def test_a_recorded_filter_chooses_the_same_rows_again(session):
    frame = session.createDataFrame(TABLE).withColumn("day", F.expr("date_sub(current_date(), int(id))"))
    for condition in (
        "day > current_date() - INTERVAL 30 DAYS",
        "CAST(x / 3 AS decimal(3, 1)) = 0.3 AND TRY_CAST(city AS int) IS NULL",
        "CASE city WHEN 'Oslo' THEN id > 90 ELSE x = 1 END",
        F.when(F.col("id") > 50, F.col("x").cast("int") == 2).otherwise(F.col("id") < 3),
    ):
        (step,) = provenanceOf(fit(kept := frame.where(condition))).steps
        assert frame.where(step["condition"]).collect() == kept.collect() != []


def test_a_compaction_keeps_a_table_s_sources():
    first = {SOURCES_KEY: sources_to_json([MEMORY]), "total-records": "5", "added-records": "5"}
    for operation, expected in ("replace", (MEMORY,)), ("overwrite", ()):
        rewrite = {"operation": operation, "total-records": "5", "added-records": "5"}
        assert sources_in_snapshots([rewrite, first]) == expected


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.text(alphabet="'\"\\()-/* ,a\n", max_size=8), st.text(alphabet="'\"\\()-/* ,a\n", max_size=8))
def test_no_quoting_lets_a_functions_text_out(session, before, after):
    frame = session.createDataFrame(TABLE).where(F.col("city") != before)
    frame = frame.where(F.concat(F.lit(before), F.lit(f"{before}hunter2{after}")) != after)
    frame = frame.select("x", F.sha2(F.lit("hunter2"), 256))
    assert b"hunter2" not in pickle.dumps(fit(frame))


def test_a_table_that_feeds_itself_keeps_a_short_record():
    files = Source("files", paths=("s3a://key:hunter2@bucket/x",))
    sources = (files,)
    for snapshot in range(9):
        both = [
            Source("iceberg", name, "lake", 2**62 + snapshot, sources=sources) for name in ("db.a", "db.b")
        ]
        sources = sources_from_json([text := sources_to_json([*both, files])])
    assert len(text) <= 32_000 and "hunter2" not in text
    assert sources[0].sources[1].snapshotId == 2**62 + 7
