"""What a stage is and what it does, in forms that compare across libraries and kinds of frame."""

from functools import cache
from importlib.metadata import distributions

import pytest

from firesteel.core.attributes import OWN_KEY
from firesteel.ml.param.declaration import ADDITION
from tests.compare import assert_same_value, column
from tests.laws.registry import ENTRIES, ESTIMATORS
from tests.laws.sample import embedded


def each_of(entries):
    return pytest.mark.parametrize("entry", entries, ids=lambda entry: entry.name)


def each_form_of(entries):
    """Each stage as it is made, and each model."""
    forms = [(entry, False) for entry in entries] + [
        (entry, True) for entry in entries if entry in ESTIMATORS
    ]
    ids = [entry.name + "-fitted" * fitted for entry, fitted in forms]
    return pytest.mark.parametrize(("entry", "fitted"), forms, ids=ids)


_SPARK = next((each.version for each in distributions(name="pyspark")), "3.5")


def spark_has(since):
    """Whether the installed PySpark has a class or a parameter with this `since`."""

    def release(text):
        return [int(part) for part in text.split(".")[:2]]

    return since is None or (since != ADDITION and release(since) <= release(_SPARK))


IN_SPARK = [entry for entry in ENTRIES if all(map(spark_has, entry.releases))]
NOT_STOCK = [entry for entry in ENTRIES if entry.releases]

every_entry, every_form = each_of(ENTRIES), each_form_of(ENTRIES)


def own_default(param):
    """PySpark's default seed follows the process and its locale the machine, and we prune only on request."""
    return param.name in ("seed", "locale", "pruneTree") or not spark_has(getattr(param, "since", None))


_HELD = ("stages", "bestModel", "subModels", "avgMetrics", "validationMetrics")


def ours(entry, fitted):
    return entry.ready if fitted else entry.make()


def state(value, without=lambda param: False):
    """The classes, uids and parameters of a stage and all that it holds, but not the defaults `without`."""
    if isinstance(value, list | tuple):
        return [state(item, without) for item in value]
    if isinstance(value, dict):
        return {str(key): state(item, without) for key, item in value.items()}
    if hasattr(value, "toArray"):
        return value.toArray().tolist()
    if not hasattr(value, "extractParamMap"):
        return "NaN" if value != value else value
    held = {name: found for name in _HELD if not hasattr(found := vars(value).get(name), "typeConverter")}
    params = {p.name: v for p, v in value.extractParamMap().items() if value.isSet(p) or not without(p)}
    if "outputCols" in params or (hasattr(value, "targetType") and not value.isSet("outputCol")):  # unused
        del params["outputCol"]
    kept = {name: found for name, found in (held | params).items() if found is not None}
    return {"class": type(value).__name__, "uid": value.uid, **state(kept, without)}


_MINING = ("assignClusters", "findFrequentSequentialPatterns")


def mines(stage):
    """Whether it has neither `fit` nor `transform`, and makes a table of its own from a frame."""
    return any(hasattr(stage, name) for name in _MINING)


def result(stage, frame):
    """A metric, the transformed frame or the mined table. An estimator is fitted first."""
    stage = stage.fit(frame) if hasattr(stage, "fit") else stage
    if hasattr(stage, "toLocal"):  # Until this call, Spark's DistributedLDAModel draws an unseeded start.
        stage.toLocal()
    method = next(name for name in ("transform", *_MINING, "evaluate") if hasattr(stage, name))
    return getattr(stage, method)(frame)


def assert_same_rows(found, expected):
    """Two mined tables, whose rows have no order on Spark."""
    assert found.dtypes == expected.dtypes
    assert sorted(map(tuple, found.collect())) == sorted(map(tuple, expected.collect())) != []


def outcome(stage, frame):
    """The result's columns by name. A column that is named after a uid is called `output`."""
    made = result(stage, frame)
    if isinstance(made, float):
        return {"metric": [made]}
    if hasattr(made, "collect"):
        rows = made.collect()
        found = {name: [row[place] for row in rows] for place, name in enumerate(made.columns)}
    else:
        found = {name: column(made, name) for name in getattr(made, "column_names", None) or made.columns}
    return {name.rpartition("__")[2]: values for name, values in found.items()}


@cache
def usual_outcome(entry):
    return outcome(entry.ready, embedded())


def assert_same_outcome(found, expected, tolerance=1e-9, layout=True):
    assert list(found) == list(expected)
    for name, values in expected.items():
        for value, wanted in zip(found[name], values, strict=True):
            assert_same_value(value, wanted, tolerance, layout)


def slot_names(frame):
    return [field.metadata.get(OWN_KEY) for field in frame.schema]
