"""One note, in Zeppelin's real interpreters: `%pyspark` on real Spark, and `%python` with none."""

import re

import pytest

from tests.notebooks.page import MARKUP, Page
from tests.platform.services.zeppelin import run_note

EARLY = """
import pyspark.ml.feature as feature
from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.classification import LogisticRegression
"""
FIT = """
import firesteel
firesteel.install()
from pyspark.ml.evaluation import BinaryClassificationEvaluator
from pyspark.ml.tuning import ParamGridBuilder, TrainValidationSplit
from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
pairs = [(float(n), float(n >= 30)) for n in range(60)]
rows = spark.createDataFrame(pairs, "x double, label double").coalesce(1)
learner = LogisticRegression(regParam=0.01)
pipeline = Pipeline(stages=[feature.VectorAssembler(inputCols=["x"], outputCol="features"), learner])
model = pipeline.fit(rows)
print(*(type(each).__module__.split(".")[0] for each in (rows, model, *model.stages)))
print(model.transform(rows).where("prediction = label").count())
"""
OWN_STAGE = """
from pyspark.ml import Transformer
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable

class Doubler(Transformer, DefaultParamsReadable, DefaultParamsWritable):
    def _transform(self, frame):
        return frame.withColumn("x", frame.x * 2)

PipelineModel([Doubler(), *model.stages]).write().overwrite().save("own")
print(PipelineModel.load("own").transform(rows).agg({"x": "max"}).first()[0])
"""
SEARCH = """
grid = ParamGridBuilder().addGrid(learner.regParam, [0.125, 0.25]).build()
judge = BinaryClassificationEvaluator()
search = TrainValidationSplit(estimator=pipeline, estimatorParamMaps=grid, evaluator=judge).fit(rows)
search
"""
TEXTS = f"""
import firesteel.sql
embedded = firesteel.sql.SparkSession.builder.getOrCreate()
texts = embedded.createDataFrame([[t] for t in {MARKUP}], ["%html <u>"])
z.show(texts)
print("<b>after</b>")
"""
PROGRESS = """
import time
from firesteel.core.progress import progress
with progress("Fit", 25) as advance:
    for _ in range(25):
        time.sleep(0.1)
        advance()
"""
MLFLOW = """
import os, sys
print("mlflow" in sys.modules)
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
import mlflow.spark
mlflow.spark.save_model(model, "packed")
print(mlflow.spark.load_model("packed").transform(rows).where("prediction = label").count())
"""
ICEBERG = """
model.transform(rows).select("x", "probability").writeTo("lake.db.scores").createOrReplace()
past = spark.read.option("as-of-timestamp", "2999-01-01T00:00:00Z").table("lake.db.scores")
print(past.dtypes, past.count())
"""
BOTH = {
    "early": EARLY,
    "fit": FIT,
    "fit again": FIT,
    "own": OWN_STAGE,
    "own again": OWN_STAGE,
    "model": "model",
    "texts": TEXTS,
    "last": "texts",
    "long": "z.show(texts.union(texts))",
    "pandas": "import pandas\nz.show(pandas.DataFrame({'a': [1]}))",
    "plain": "[1, '<b>']",
}
ONE = {"search": SEARCH, "results": "z.show(search.results)", "progress": PROGRESS}
NOTE = {
    **{("pyspark", name): code for name, code in (BOTH | {"mlflow": MLFLOW, "iceberg": ICEBERG}).items()},
    **{("python", name): code for name, code in (BOTH | ONE).items()},
}
either = pytest.mark.parametrize("interpreter", ["pyspark", "python"])


@pytest.fixture(scope="module")
def output(needs_spark, tmp_path_factory):
    paragraphs = [(interpreter, code) for (interpreter, _), code in NOTE.items()]
    outputs = dict(zip(NOTE, run_note(tmp_path_factory.mktemp("zeppelin"), paragraphs), strict=True))

    def messages(*key):
        assert outputs[key]["code"] == "SUCCESS", "".join(each["data"] for each in outputs[key]["messages"])
        return [(each["type"], each["data"]) for each in outputs[key]["messages"] if each["data"].strip()]

    return messages


@pytest.mark.parametrize(("interpreter", "engine"), [("pyspark", "pyspark"), ("python", "firesteel")])
@pytest.mark.parametrize("name", ["fit", "fit again"])
def test_names_imported_before_install_are_ours(output, interpreter, engine, name):
    ((_, text),) = output(interpreter, name)
    assert text.splitlines()[-2:] == [f"{engine} firesteel firesteel firesteel", "60"]


@either
@pytest.mark.parametrize("name", ["own", "own again"])
def test_a_stage_that_a_paragraph_defines_is_saved_and_loaded(output, interpreter, name):
    assert output(interpreter, name)[-1][1].splitlines()[-1] == "118.0"


@either
def test_a_model_shows_its_stages(output, interpreter):
    ((kind, markup),) = output(interpreter, "model")
    assert kind == "HTML" and re.search("VectorAssembler.*LogisticRegressionModel.*regParam=0.01", markup)


@either
def test_text_stays_text_in_a_table_and_after_it(output, interpreter):
    (kind, table), after = output(interpreter, "texts")
    assert (kind, after) == ("TABLE", ("TEXT", "<b>after</b>\n"))
    lines = table.splitlines()
    assert all(line and "\t" not in line and not line.startswith("%") for line in lines)
    assert [line.strip("\u200b") for line in lines] == [
        "%html <u>",
        *(re.sub("[\t\n]", " ", t) for t in MARKUP),
    ]


@either
def test_a_frame_as_the_last_expression_is_html_with_its_text_intact(output, interpreter):
    ((kind, markup),) = output(interpreter, "last")
    assert kind == "HTML" and not Page(markup).tags & {"b", "i", "u", "script"}
    assert Page(markup).cells == [text.replace("\t", "\\t").replace("\n", "\\n") for text in MARKUP]


@either
def test_the_limit_on_rows_is_zeppelins(output, interpreter):
    (_, table), note = output(interpreter, "long")
    assert len(table.splitlines()) == 6 and note == ("TEXT", "Only the first 5 rows are shown.\n")


@either
def test_other_values_are_shown_as_before(output, interpreter):
    assert output(interpreter, "pandas") == [("TABLE", "a\n1\n")]
    assert output(interpreter, "plain") == [("TEXT", "[1, '<b>']\n")]


def test_a_search_shows_its_points(output):
    kind, markup = output("python", "search")[-1]
    assert kind == "HTML" and {"0.125", "0.25"} <= set(Page(markup).cells)
    ((kind, table),) = output("python", "results")
    assert kind == "TABLE" and [line.split("\t")[0] for line in table.splitlines()] == [
        "regParam",
        "0.125",
        "0.25",
    ]


def test_progress_comes_as_lines(output):
    ((kind, text),) = output("python", "progress")
    assert kind == "TEXT" and re.fullmatch(r"(Fit: \d+ of 25 after \d+ s\n)+", text)


def test_mlflow_is_adapted_when_it_is_imported(output):
    lines = output("pyspark", "mlflow")[0][1].splitlines()
    assert (lines[0], lines[-1]) == ("False", "60")


def test_iceberg_takes_a_vector_column_and_an_iso_time(output):
    assert output("pyspark", "iceberg")[-1][1].endswith(
        "[('x', 'double'), ('probability', 'array<double>')] 60\n"
    )
