"""Against a real MLflow server, with its registry."""

import json
import os
import subprocess
import sys
import zipfile
from datetime import date
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from firesteel.core.errors import FiresteelError
from firesteel.ml import Pipeline, PipelineModel
from firesteel.ml.classification import LogisticRegression, OneVsRest
from firesteel.ml.evaluation import BinaryClassificationEvaluator
from firesteel.ml.feature import SQLTransformer, StandardScaler, StringIndexer, VectorAssembler
from firesteel.ml.linalg import Vectors
from firesteel.ml.regression import LinearRegression
from firesteel.ml.tuning import CrossValidator
from tests.platform.services.process import HOST, free_port, serving

QUIET = {"MLFLOW_DISABLE_TELEMETRY": "true", "DO_NOT_TRACK": "true", "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0"}
# The label is 2 x + 10 for shop 7 and 2 x for shop 8, so the right predictions are known.
ROWS = pd.DataFrame({"shop": [7, 8] * 20, "x": np.arange(40.0), "unused": "a"})
ROWS["label"] = 2 * ROWS.x + 10 * (ROWS.shop == 7)
CLASSES = pd.DataFrame({"features": [Vectors.dense(x) for x in range(60)], "label": [0.0] * 30 + [1.0] * 30})

SCRIPT = """
import sys
from pyspark.ml import Pipeline
from pyspark.ml.evaluation import RegressionEvaluator
from pyspark.ml.feature import VectorAssembler
from pyspark.ml.regression import LinearRegression
from pyspark.sql import SparkSession

assert "mlflow" not in sys.modules
import mlflow
import mlflow.spark
from mlflow.models import infer_signature

spark = SparkSession.builder.getOrCreate()
rows = spark.createDataFrame([(float(x), 3.0 * x) for x in range(20)], "x double, label double").coalesce(1)
pipeline = Pipeline(stages=[VectorAssembler(inputCols=["x"], outputCol="features"), LinearRegression()])
mlflow.set_experiment(sys.argv[1])
mlflow.autolog(log_models=False)
model = pipeline.fit(rows)
mlflow.pyspark.ml.autolog()
with mlflow.start_run() as run:
    scored = pipeline.fit(rows).transform(rows)
    RegressionEvaluator().evaluate(scored)
    signature = infer_signature(rows.select("x"), scored.select("prediction"))
    mlflow.spark.log_model(model, "models/line", signature=signature, registered_model_name=sys.argv[1])
loaded = mlflow.spark.load_model(f"models:/{sys.argv[1]}/1")
assert type(loaded).__module__.startswith("firesteel")
assert abs(loaded.transform(rows).where("x = 5").first().prediction - 15) < 1e-6
"""
ON_SPARK = """
from pyspark.ml import PipelineModel
from firesteel.alias.stand_ins import only_mllib
with only_mllib():
    from pyspark.ml.feature import Binarizer
mixed = PipelineModel([*model.stages, Binarizer(inputCol="prediction", outputCol="large", threshold=30.0)])
with mlflow.start_run():
    options = {"pip_requirements": ["pyspark"], "dfs_tmpdir": sys.argv[2]}
    uri = mlflow.spark.log_model(mixed, "mixed", **options).model_uri
assert mlflow.spark.load_model(uri, sys.argv[2]).transform(rows).where("large = 1 AND x > 10").count() == 9

# MLflow's own loader, with MLlib's classes, reads what Firesteel logged.
with only_mllib():
    from pyspark.ml.pipeline import PipelineModel as Theirs
    plain = mlflow.spark.load_model.__wrapped__(f"models:/{sys.argv[1]}/1", sys.argv[2])
assert type(plain) is Theirs and abs(plain.transform(rows).where("x = 5").first().prediction - 15) < 1e-6
"""


@pytest.fixture(scope="module")
def mlflow(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("mlflow"), free_port()
    command = [
        sys.executable,
        "-m",
        "mlflow",
        "server",
        "--host",
        HOST,
        "--port",
        str(port),
        "--workers",
        "1",
    ]
    command += ["--backend-store-uri", f"sqlite:///{folder}/runs.db"]
    env = QUIET | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with pytest.MonkeyPatch.context() as patch, serving(command, folder / "server.log", port, env):
        for name, value in (QUIET | {"MLFLOW_TRACKING_URI": f"http://{HOST}:{port}"}).items():
            patch.setenv(name, value)
        import mlflow

        yield mlflow


@pytest.fixture
def ours(mlflow, request):
    from firesteel.integrations import mlflow as ours

    mlflow.set_experiment(request.node.name)
    yield ours
    ours.autolog(disable=True)
    mlflow.end_run()


@pytest.fixture(scope="module")
def model():
    indexer = StringIndexer(inputCol="shop", outputCol="id", handleInvalid="skip")
    assembler = VectorAssembler(inputCols=["id", "x"], outputCol="features")
    return Pipeline(stages=[indexer, assembler, LinearRegression()]).fit(ROWS)


def runs(mlflow, experiment=None):
    names = experiment and [experiment]
    return mlflow.search_runs(experiment_names=names, output_format="list", order_by=["start_time"])


def test_a_registered_model_loads_and_predicts(mlflow, ours, model):
    ours.log_model(model, "model", registered_model_name="shops")
    assert list(ours.load_model("models:/shops/1").transform(ROWS).prediction) == pytest.approx(
        list(ROWS.label)
    )
    served = mlflow.pyfunc.load_model("models:/shops/1")
    inputs = served.metadata.get_input_schema().inputs
    assert {each.name: each.type.name for each in inputs} == {"shop": "long", "x": "double"}
    # The indexer drops a null and an unknown shop, and the other rows keep their places.
    asked = pd.DataFrame({"shop": [8, None, 9, 7], "x": [1.0, 2.0, 3.0, 4.0]}, index=[3, 3, 1, 0])
    assert served.predict(asked) == [pytest.approx(2), None, None, pytest.approx(18)]
    assert served.predict(ROWS[4:5], params={"outputCol": "features"}) == [[0.0, 4.0]]
    with pytest.raises(FiresteelError, match="no column 'feature'.*'features'"):
        served.predict(asked, params={"outputCol": "feature"})


def test_a_lone_model_over_vectors_comes_back_as_itself(mlflow, ours, tmp_path):
    lone = LogisticRegression(regParam=0.01).fit(CLASSES)
    for name, example in (("plain", None), ("example", CLASSES[["features"]][:2])):
        ours.save_model(lone, tmp_path / name, input_example=example)
        assert type(ours.load_model(tmp_path / name)) is type(lone)
        served = mlflow.pyfunc.load_model(str(tmp_path / name))
        assert served.predict(pd.DataFrame({"features": [[0.0], [59.0]]})) == [0, 1]


def test_categories_survive_mlflows_types(mlflow, ours, session, tmp_path):
    values = [(date(2020, 1, n), Decimal(f"{n}.50"), n / 10, n) for n in (1, 1, 1, 2, 2, 3)]
    rows = session.createDataFrame(values, "day date, price decimal(5,2), share float, count int")
    indices = [f"{name}_id" for name in rows.columns]
    indexer = StringIndexer(inputCols=rows.columns, outputCols=indices, handleInvalid="keep")
    pipeline = Pipeline(stages=[indexer, VectorAssembler(inputCols=indices)])
    ours.save_model(pipeline.fit(rows), tmp_path / "model")
    asked = pd.DataFrame(
        {"day": ["2020-01-02", None], "price": [2.5, None], "share": [0.2, 0.1], "count": [2, None]}
    )
    assert mlflow.pyfunc.load_model(str(tmp_path / "model")).predict(asked) == [[1, 1, 1, 1], [3, 3, 0, 3]]


def test_values_keep_to_their_rows_or_are_refused(ours):
    from firesteel.integrations.mlflow.pyfunc import Predictor

    def predict(statement):
        return Predictor(PipelineModel([SQLTransformer(statement=statement)])).predict({"x": [1.0, 3.0, 2.0]})

    assert predict("SELECT 2 * x AS y FROM __THIS__") == [2, 6, 4]
    assert predict("SELECT *, 2 * x AS y FROM __THIS__ ORDER BY x") == [2, 6, 4]
    with pytest.raises(FiresteelError, match="'ORDER BY'.*SELECT"):
        predict("SELECT 2 * x AS y FROM __THIS__ ORDER BY x")


def test_the_model_brings_its_own_firesteel_and_needs_no_java_or_pickle(ours, model, tmp_path):
    ours.save_model(model, root := tmp_path / "model", extra_pip_requirements=["Firesteel[plot]", "rich"])
    (wheel,) = root.glob("wheels/*.whl")
    for name in ("requirements.txt", "conda.yaml"):
        named = [
            line.strip("- ") for line in (root / name).read_text().splitlines() if "firesteel" in line.lower()
        ]
        assert named == [f"wheels/{wheel.name}"] and "pyspark" not in (root / name).read_text()
    assert not any(file.read_bytes().startswith(b"\x80") for file in root.rglob("*") if file.is_file())
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    code = (
        "import sys; sys.modules['pyspark'] = None; import firesteel, mlflow.pyfunc, pandas;"
        "print(firesteel.__file__, *mlflow.pyfunc.load_model('model').predict({'shop': [8], 'x': [2.0]}))"
    )
    env = os.environ | {"PYTHONPATH": str(tmp_path / "site"), "PATH": "", "JAVA_HOME": ""}
    place, value = subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, env=env, text=True
    ).split()
    assert Path(place).is_relative_to(tmp_path) and float(value) == pytest.approx(4)


def test_bad_input_is_refused_and_leaves_nothing(mlflow, ours, model, tmp_path):
    with pytest.raises(FiresteelError, match="LinearRegression is not fitted"):
        ours.log_model(LinearRegression())
    with pytest.raises(FiresteelError, match="'x'"):
        ours.save_model(model, tmp_path / "model", input_example=ROWS[["shop"]])
    with pytest.raises(Exception, match="absent"):
        ours.save_model(model, tmp_path / "model", code_paths=[str(tmp_path / "absent")])
    assert not runs(mlflow) and not list(tmp_path.iterdir())
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(FiresteelError, match="already exists"):
        ours.save_model(model, tmp_path)


def test_autolog_records_a_search_and_no_inner_fit(mlflow, ours):
    ours.autolog(extra_tags={"team": "risk"}, log_input_examples=True)
    StandardScaler(inputCol="features").fit(CLASSES)
    learner, judge = LogisticRegression(maxIter=20), BinaryClassificationEvaluator()
    grid = [{learner.regParam: 100.0, learner.elasticNetParam: 1.0}, {learner.regParam: 0.01}]
    search = CrossValidator(estimator=Pipeline(stages=[learner]), estimatorParamMaps=grid, evaluator=judge)
    fitted, held_out = search.setParallelism(2).fit(CLASSES), CLASSES[::2]
    judge.evaluate(fitted.transform(held_out))
    (parent,) = (run for run in runs(mlflow) if "mlflow.parentRunId" not in run.data.tags)
    points = [
        run.data for run in runs(mlflow) if run.data.tags.get("mlflow.parentRunId") == parent.info.run_id
    ]
    scores = {each.params["LogisticRegression.regParam"]: each.metrics["avg_areaUnderROC"] for each in points}
    assert len(runs(mlflow)) == 3 and scores == {"100.0": 0.5, "0.01": 1.0}
    assert parent.info.status == "FINISHED" and parent.data.tags["team"] == "risk" and not mlflow.active_run()
    wanted = {"numFolds": "3", "LogisticRegression.maxIter": "20", "best_LogisticRegression.regParam": "0.01"}
    assert wanted.items() <= parent.data.params.items() and parent.data.metrics["areaUnderROC_held_out"] == 1
    home = f"runs:/{parent.info.run_id}"
    assert json.loads(mlflow.artifacts.load_text(f"{home}/provenance.json"))["rowCount"] == 60
    assert ours.load_model(f"{home}/model").bestIndex == 1
    assert mlflow.pyfunc.load_model(f"{home}/best_model").predict(pd.DataFrame({"features": [[59.0]]})) == [1]


def test_autolog_marks_a_failed_fit_and_stops_when_told(mlflow, ours):
    ours.autolog(log_models=False)
    OneVsRest(classifier=LogisticRegression(regParam=0.1), parallelism=2).fit(CLASSES)
    with pytest.raises(FiresteelError, match="'absent'"):
        LogisticRegression(labelCol="absent").fit(CLASSES)
    ours.autolog(disable=True)
    LinearRegression().fit(CLASSES)
    assert [run.info.status for run in runs(mlflow)] == ["FINISHED", "FAILED"]


def test_a_server_that_is_down_does_not_lose_the_fit(mlflow, ours, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://ann:hunter2@{HOST}:{free_port()}")
    said = []
    monkeypatch.setattr("logging.Logger.warning", lambda _, text, *parts, **__: said.append(text % parts))
    ours.autolog()
    assert LinearRegression(labelCol="label").fit(CLASSES).numFeatures == 1
    assert "could not log the run" in str(said) and "hunter2" not in str(said)


def check_script(mlflow, command, name, folder):
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    command = [sys.executable, "-m", "firesteel", *command, name, folder / "shared"]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    assert "could not log" not in done.stdout + done.stderr
    assert (
        name == "submitted" or "Exception" not in done.stderr
    )  # On Spark, MLflow misses its own listener's jar.
    first, second, *_ = runs(mlflow, name)
    assert first.data.params["stages"] == "['VectorAssembler', 'LinearRegression']"
    assert not mlflow.MlflowClient().list_artifacts(first.info.run_id, "model")
    assert second.data.metrics["rmse_rows"] == pytest.approx(0, abs=1e-6)
    for uri in (f"runs:/{second.info.run_id}/model", f"models:/{name}/1"):
        assert mlflow.pyfunc.load_model(uri).predict(pd.DataFrame({"x": [2.0]})) == [pytest.approx(6)]


def test_an_unchanged_script_with_no_spark(mlflow, script, tmp_path):
    check_script(mlflow, ["run", script(SCRIPT)], "embedded", tmp_path)


def test_an_unchanged_script_on_real_spark(mlflow, needs_spark, script, tmp_path):
    settings = ["spark.ui.enabled=false", f"spark.driver.host={HOST}", "spark.sql.shuffle.partitions=1"]
    settings += ["spark.driver.extraJavaOptions=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"]
    options = ["--master", "local[1]", *(word for each in settings for word in ("--conf", each))]
    check_script(mlflow, ["submit", *options, script(SCRIPT + ON_SPARK)], "submitted", tmp_path)
