"""Inputs that once hung, took gigabytes or raised a stranger's error: `python -m tests.fuzz.known`."""

import sys
import tempfile
from functools import partial

from firesteel.core.errors import FiresteelError
from firesteel.ml.util import DefaultParamsReader
from tests.fuzz import harness
from tests.fuzz.damage import GONE, changed, opened
from tests.fuzz.models import files_of, replaced
from tests.fuzz.texts import PARSERS, brief
from tests.stored import sets

WIDEST, DIGITS = 2**31 - 1, "9" * 5000
SOUND = {
    "rlike": ["(?:" * 45 + "a" + ")?" * 45, "(?iu)" + "a" * 3000],
    "replacement": ["$1" + DIGITS],
    "format": ["%0f"],
    "schema": ["struct<a:" * 30 + "int" + ">" * 30],
    "expression": ["struct(" * 8 + "a" + ")" * 8],
}
REFUSED = {
    "rlike": ["a" * 100_001, "[^a]" * 20_000, f"a{{{DIGITS}}}", "(?<=(?:" * 20 + "." + "b){1,99})" * 20],
    "schema": [
        "decimal(a)",
        "decimal(1,2,3)",
        "a" + " " * 100_000 + "!",
        "array<" * 5000 + "int" + ">" * 5000,
    ],
    "expression": ["struct(" * 40 + "a" + ")" * 40, DIGITS],
    "column metadata": ["{", '{"fields":[{"name":"v","metadata":{"ml_attr":{"num_attrs":2,"attrs":1}}}]}'],
    "to_timestamp": ["d " * 1000],
    "format": [f"%{DIGITS}f"],
    "gap": ["1 day  " * 40 + "!"],
    "interval": ["1 day  " * 40 + "!"],
    "vector": [f"({DIGITS},[],[])"],
    "size": [DIGITS + "GB"],
    "subset": [DIGITS, DIGITS * 20 + "!"],
}
_SPLIT = {"featureIndex": 2, "leftCategoriesOrThreshold": [WIDEST - 1.0], "numCategories": WIDEST}
DAMAGED = [
    ("LinearSVC", "data", (0, "coefficients"), {"type": 0, "size": WIDEST, "indices": [], "values": []}),
    ("LogisticRegression", "data", (0, "numClasses"), 3),
    ("VectorIndexer", "data", (0, "numFeatures"), WIDEST),
    ("RFormula", "data", (0, "terms", 0, 0), None),
    ("DecisionTreeRegressor", "metadata", ("numFeatures",), WIDEST),
    ("NGram", "metadata", ("paramMap", "n"), 10**30),
    ("CrossValidator", "metadata", ("paramMap", "estimatorParamMaps", 1), GONE),
]


def _refused(function, given):
    function(given)
    raise AssertionError("it was accepted")


def _accepted(function, given):
    try:
        function(given)
    except FiresteelError as error:
        raise AssertionError(error) from None


def _far_categories(file):
    nodes, write = opened(file)
    return write([node | {"split": _SPLIT} if node["leftChild"] >= 0 else node for node in nodes])


def _edited(path, new, file):
    value, write = opened(file)
    return write(changed(value, path, new))


def trials(root):
    for check, cases in ((_accepted, SOUND), (_refused, REFUSED)):
        for name, texts in cases.items():
            yield from ((f"{name}: {brief(text)}", partial(check, PARSERS[name][0], text)) for text in texts)
    edits = [(name, part, partial(_edited, path, new)) for name, part, path, new in DAMAGED]
    for name, part, make in [*edits, ("DecisionTreeRegressor", "data", _far_categories)]:
        (folder,) = root.glob(f"models/*-{name}")
        (file,) = files_of(folder / part)
        with replaced(file, make(file)):
            yield f"{name}: {part}", partial(_refused, DefaultParamsReader.loadParamsInstance, str(folder))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(harness.run(trials(sets.unpack(sets.names()[-1], scratch))))
