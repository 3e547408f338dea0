"""What a model records of a real Spark frame. Iceberg's snapshots are in tests/platform."""

import json

from firesteel.core.provenance import Source
from firesteel.engine import open_frame
from firesteel.engine.past.sources import sources_of
from firesteel.ml import Pipeline
from firesteel.ml.feature import Imputer, StandardScaler, VectorAssembler
from firesteel.ml.provenance import provenanceOf
from tests.provenance.connect import as_on_connect


def test_files_tables_steps_and_rows_are_recorded_and_spark_loads_the_model(spark, tmp_path):
    from pyspark.ml.feature import ImputerModel
    from pyspark.sql import functions as F

    rows = spark.range(0, 200, 1, 2).selectExpr("id", "double(id) AS x", "'Oslo' AS city")
    rows.write.parquet(files := str(tmp_path / "files"))
    spark.sql(f"CREATE TABLE provenance_t USING parquet LOCATION '{files}'")
    frame = spark.read.option("password", "hunter2").parquet(files)
    frame = frame.where((F.col("city") != "a\nb") & (F.sha2(F.lit("hunter2"), 256) != F.col("city")))
    frame = frame.join(spark.table("provenance_t").select("id").limit(150), "id", "semi")
    train = frame.randomSplit([3.0, 1.0], 7)[0]
    model = Imputer(inputCol="x", outputCol="y").fit(train)
    count, told = train.count(), as_on_connect(train)
    spark.sql("DROP TABLE provenance_t")
    model.save(path := str(tmp_path / "model"))
    record = provenanceOf(path)
    table = Source("hive", "default.provenance_t", "spark_catalog")
    assert record.sources == (Source("files", format="parquet", paths=(files,)), table)
    assert [step["kind"] for step in record.steps] == ["filter", "limit", "join", "sample"]
    assert "city = 'a\nb'" in record.steps[0]["condition"] and "hunter2" not in json.dumps(record.asDict())
    assert record.steps[-1] == {"kind": "sample", "low": 0.0, "high": 0.75, "seed": 7}
    assert (record.rowCount, record.schema) == (count, train.schema.jsonValue())
    assert record.versions["spark"] == spark.version
    assert [each.table for each in told.sources()] == [None, table.table]
    first, *others = (each.step for each in told.in_order() if each.step)
    assert [each["kind"] for each in others] == ["limit", "join", "sample"]
    assert "city = '***'" in first["condition"]
    assert ImputerModel.load(path).getInputCol() == "x"


def test_rows_are_counted_in_a_persisted_pass_or_a_shuffle_and_before_a_stage_skips_some(spark):
    frame = spark.range(0, 90, 1, 2).selectExpr("if(id < 50, null, double(id)) AS x")
    assembler = VectorAssembler(inputCols=["x"], outputCol="v", handleInvalid="skip")
    stages = [assembler, StandardScaler(inputCol="v", outputCol="w"), Imputer(inputCol="x", outputCol="y")]
    assert provenanceOf(Pipeline(stages=stages).fit(frame)).rowCount == 90
    opened = open_frame(frame)
    assert opened.dataset([]).regroup(lambda block: [(0, 1)], lambda key, parts: sum(parts)).collect() == [2]
    assert opened.source.tally.rows == 90


def test_what_a_plan_hides_is_unknown(spark):
    frame = spark.range(3)
    assert [each.kind for each in sources_of(frame.union(frame.localCheckpoint(False)))] == [
        "memory",
        "unknown",
    ]
    forged = frame.where(frame.id.cast("string") != "\n+- Range (0, 1)")
    assert sources_of(forged) == (Source("unknown"),)
