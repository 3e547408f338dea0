"""Whatever one library saves, the other loads, with the same parameters and the same results."""

import json
import os
import pickle
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.compare import MLLIB, OURS, assert_same_frame, column
from tests.laws.registry import ESTIMATORS
from tests.laws.sample import NAMES, embedded, rows
from tests.laws.support import (
    IN_SPARK,
    NOT_STOCK,
    assert_same_outcome,
    assert_same_rows,
    each_form_of,
    each_of,
    mines,
    ours,
    outcome,
    own_default,
    result,
    state,
)

_SAVED = [entry for entry in IN_SPARK if entry.name != "PrefixSpan"]  # Spark cannot save or load one.


@pytest.fixture(scope="module")
def frame(spark):
    return spark.createDataFrame(rows(MLLIB), NAMES).coalesce(1).localCheckpoint()


@pytest.fixture(scope="module")
def saved_by_spark(frame, tmp_path_factory):
    """MLlib's stage and its path, made once."""
    folder, found = tmp_path_factory.mktemp("spark"), {}

    def get(entry, fitted):
        if (path := folder / f"{IN_SPARK.index(entry)}-{fitted}") not in found:
            found[path] = get(entry, False)[0].fit(frame) if fitted else entry.make(MLLIB)
            found[path].save(str(path))
        return found[path], path

    return get


def is_spark_3(frame):
    return frame.sparkSession.version.startswith("3.")


def keeping_rows(entry, theirs):
    """MLlib's model, with the order and the types that its join loses put back. Ours must keep them."""

    def transform(frame):
        made, types, order = theirs.transform(frame), dict(frame.dtypes), column(frame, "x")
        made = made.withColumns({name: made[name].cast(types[name]) for name in entry.joins_on})
        found = sorted(made.collect(), key=lambda row: order.index(row.x))
        return SimpleNamespace(
            columns=made.columns, dtypes=made.dtypes, schema=made.schema, collect=found.copy
        )

    return SimpleNamespace(transform=transform) if entry.joins_on else theirs


def assert_same_results(entry, mine, theirs, frame):
    if hasattr(mine, "transform"):  # Spark 4 has another rule for which vectors it keeps sparse.
        assert_same_frame(
            result(mine, embedded()),
            result(keeping_rows(entry, theirs), frame),
            layout=is_spark_3(frame),
            metadata=entry.same_metadata,
        )
    elif mines(mine) and not entry.random:
        assert_same_rows(result(mine, embedded()), result(theirs, frame))
    elif hasattr(mine, "evaluate"):
        assert result(mine, embedded()) == pytest.approx(result(theirs, frame), rel=1e-9)


@each_form_of(_SAVED)
def test_spark_loads_ours(entry, fitted, frame, tmp_path):
    stage = ours(entry, fitted)
    stage.save(tmp_path)
    loaded = getattr(MLLIB, type(stage).__name__).load(str(tmp_path))
    if type(stage).__name__ == "CrossValidatorModel" and not is_spark_3(frame):
        stage = stage.copy()  # PySpark 4's reader gives every fold the last fold's models.
        stage.subModels = stage.subModels[-1:] * stage.getNumFolds()
    assert_same_state(loaded, stage)
    assert_same_results(entry, stage, loaded, frame)


@each_form_of(_SAVED)
def test_we_load_sparks(entry, fitted, frame, saved_by_spark):
    theirs, path = saved_by_spark(entry, fitted)
    loaded = getattr(OURS, type(theirs).__name__).load(path)
    assert_same_state(loaded, theirs)
    assert_same_results(entry, loaded, theirs, frame)


@each_of(NOT_STOCK)
@pytest.mark.filterwarnings("error::firesteel.core.errors.InterchangeWarning")
def test_both_libraries_load_it_as_stock_stages(entry, frame, tmp_path):
    entry.ready.toStockStages().save(tmp_path)
    for file in tmp_path.rglob("metadata/part-*"):
        assert json.loads(file.read_bytes())["class"].startswith("org.apache.spark.ml.")
    expected = entry.ready.transform(embedded())
    for ml, rows_given in ((MLLIB, frame), (OURS, embedded())):
        made = ml.PipelineModel.load(str(tmp_path)).transform(rows_given)
        # Working columns may be left beside the outputs.
        outputs = made.select([f"`{name}`" for name in expected.columns])
        assert_same_frame(outputs, expected, layout=ml is OURS or is_spark_3(frame))


def assert_same_state(loaded, saved):
    assert state(loaded, own_default) == state(saved, own_default)


WITHOUT_SPARK = """
import pickle, sys
sys.modules["pyspark"] = sys.modules["py4j"] = None  # Importing either now fails.
from firesteel.ml.util import DefaultParamsReader
from tests.laws.sample import embedded
from tests.laws.support import outcome

models = map(DefaultParamsReader.loadParamsInstance, sys.argv[1:])
pickle.dump([outcome(model, embedded()) for model in models], sys.stdout.buffer)
"""


def test_sparks_models_run_without_java_or_pyspark(frame, saved_by_spark):
    entries = [entry for entry in IN_SPARK if entry in ESTIMATORS]
    models, paths = zip(*(saved_by_spark(entry, True) for entry in entries))
    command, root = [sys.executable, "-c", WITHOUT_SPARK, *paths], Path(__file__).parents[2]
    no_java = os.environ | {"PATH": "", "JAVA_HOME": ""}
    done = subprocess.run(command, cwd=root, env=no_java, stdout=subprocess.PIPE, check=True)
    for found, entry, model in zip(pickle.loads(done.stdout), entries, models, strict=True):
        assert_same_outcome(found, outcome(keeping_rows(entry, model), frame), layout=False)
