"""What the scalers, binning and vector stages refuse, and the odd input that they accept."""

import math
import re

import numpy as np
import pyarrow as pa
import pytest

from firesteel.core.errors import FiresteelError, InterchangeWarning, StorageError
from firesteel.core.schema import VECTOR
from firesteel.core.vectors import vector_to_struct
from firesteel.store.folder import Folder
from tests.compare import OURS as ml
from tests.compare import column

INF, NAN = math.inf, math.nan


def vectors(*rows):
    return pa.table(
        {
            "v": pa.array(
                [None if row is None else vector_to_struct(ml.Vectors.dense(row)) for row in rows], VECTOR
            )
        }
    )


def numbers(*values):
    return pa.table({"v": pa.array(values, pa.float64())})


def run(name, frame, **settings):
    names = {} if "inputCols" in settings else {"inputCol": "v"}
    names |= {} if "outputCols" in settings or name == "VectorSizeHint" else {"outputCol": "o"}
    stage = getattr(ml, name)(**names, **settings)
    return (stage.fit(frame) if hasattr(stage, "fit") else stage).transform(frame)


PAIR = {"inputCols": ["v"], "outputCols": ["o"]}
REFUSALS = [
    ("MinMaxScaler", vectors([1, INF], [2, 0]), {}, "'v' has an infinite range in slot 1"),
    ("MinMaxScaler", vectors([1]), {"min": 1.0}, "min is 1.0 and max is 1.0"),
    ("MaxAbsScaler", vectors([-INF], [2]), {}, "'v' has an infinite range in slot 0"),
    ("MaxAbsScaler", vectors([1], None), {}, "'v' holds null"),
    ("RobustScaler", vectors([INF], [INF], [1]), {}, "'v' has an infinite range of quantiles"),
    ("RobustScaler", vectors([1]), {"lower": 0.8}, "lower is 0.8 and upper is 0.75"),
    ("RobustScaler", vectors([1], [1, 2]), {}, "size 1 and of size 2"),
    ("Normalizer", vectors([1], [1, 2], None), {}, "'v' holds null"),
    ("VectorSlicer", vectors([1, 2], [1]), {"indices": [1]}, "size 1, which have no slot 1"),
    ("Bucketizer", numbers(0, 2.5), {"splits": [0, 1, 2], "handleInvalid": "keep"}, "'v' holds 2.5"),
    ("Bucketizer", numbers(None, NAN), {"splits": [0, 1, 2]}, "'v' holds NaN"),
    ("Bucketizer", numbers(1), {"splits": [0, NAN, 2]}, "three or more rising numbers"),
    ("Bucketizer", numbers(1), {}, "splits is not set"),
    ("Bucketizer", numbers(1), PAIR | {"splitsArray": [[0, 1, 2]] * 2}, "2 items for 1 columns"),
    ("Binarizer", numbers(1), PAIR | {"threshold": 1, "thresholds": [1]}, "only one of threshold and"),
    ("QuantileDiscretizer", numbers(None, NAN), {}, "'v' has no finite quantile"),
    ("VectorIndexer", vectors([1], [NAN]), {}, "'v' holds NaN in slot 0"),
    ("VectorSlicer", vectors([1, 2]), {"indices": [2]}, "size 2, which have no slot 2"),
    ("VectorSlicer", vectors([1, 2]), {"names": ["x"]}, "'v' has no slot 'x'"),
    ("VectorSlicer", vectors([1, 2]), {}, "Choose at least one slot"),
    ("VectorSizeHint", vectors([1, 2], [1]), {"size": 2}, "a vector of size 1, where size 2"),
    ("VectorSizeHint", vectors([1, 2], None), {"size": 2}, "'v' holds null"),
    ("Interaction", numbers(1, None), {"inputCols": ["v"]}, "'v' holds null"),
    ("Interaction", vectors([1] * 2000), {"inputCols": ["v"] * 3}, "8,000,000,000 slots"),
    ("PolynomialExpansion", vectors([1] * 2000), {"degree": 500}, "over 10^18 slots"),
    ("ElementwiseProduct", vectors([1, 2]), {"scalingVec": [1]}, "size 2, where 1 is expected"),
    ("ElementwiseProduct", vectors([1]), {"scalingVec": [float("inf")]}, "free of NaN and infinity"),
]


@pytest.mark.parametrize(
    ("name", "frame", "settings", "message"), REFUSALS, ids=[each[0] for each in REFUSALS]
)
def test_a_refusal_names_the_stage_and_the_fault(name, frame, settings, message):
    with pytest.raises(FiresteelError, match=f"^{name}(Model)?: .*{re.escape(message)}"):
        run(name, frame, **settings)


@pytest.mark.parametrize("name", ["MinMaxScaler", "MaxAbsScaler", "RobustScaler", "VectorIndexer"])
def test_a_model_refuses_vectors_of_another_size(name):
    model = getattr(ml, name)(inputCol="v", outputCol="o").fit(vectors([1, 2], [3, 4]))
    with pytest.raises(FiresteelError, match="size 3, where 2 is expected"):
        model.transform(vectors([1, 2, 3]))


@pytest.mark.parametrize("name", ["MinMaxScaler", "MaxAbsScaler", "RobustScaler", "VectorIndexer"])
def test_a_slot_of_nothing_but_nan_stays_nan(name):
    made = column(run(name, vectors([NAN, 0], [NAN, 1])), "o")
    np.testing.assert_equal([vector.toArray() for vector in made], [[NAN, 0], [NAN, 1]])


@pytest.mark.parametrize(
    "name",
    [
        "MinMaxScaler",
        "MaxAbsScaler",
        "RobustScaler",
        "Normalizer",
        "Binarizer",
        "VectorIndexer",
        "DCT",
        "PolynomialExpansion",
    ],
)
def test_vectors_without_slots_stay_so(name):
    assert [len(vector) for vector in column(run(name, vectors([], [])), "o")] == [0, 0]


def test_null_stays_null_and_other_columns_are_not_read():
    frame = numbers(None, 1, NAN).append_column("other", [[0, NAN, 0]])
    assert column(run("Binarizer", frame), "o") == [None, 1, 0]
    assert column(run("Bucketizer", frame, splits=[0, 1, 2], handleInvalid="keep"), "o") == [None, 1, 2]
    assert column(run("Bucketizer", frame, splits=[0, 1, 2], handleInvalid="skip"), "o") == [1]


def test_an_index_beyond_the_categories_cannot_interact():
    made = run("Bucketizer", numbers(0, NAN), splits=[0, 1, 2], handleInvalid="keep")
    with pytest.raises(FiresteelError, match="'o' holds 2.0, where an index from 0 to 1"):
        ml.Interaction(inputCols=["o"], outputCol="p").transform(made)


def test_a_lone_category_interacts_as_one():
    made = run("StringIndexer", pa.table({"v": ["a"], "x": [2.0]}))
    [product] = column(ml.Interaction(inputCols=["o", "x"], outputCol="p").transform(made), "p")
    assert list(product) == [2]


def test_saving_what_spark_refuses_warns(tmp_path):
    stage = ml.Bucketizer(splits=[0, 1, 2], **PAIR)
    assert column(stage.transform(numbers(1)), "o") == [1]
    with pytest.warns(InterchangeWarning, match="Spark refuses splits with inputCols"):
        stage.save(tmp_path)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("VectorIndexer", {"numFeatures": 1}),
        ("VectorIndexer", {"categoryMaps": [(-1, [(0.0, 0)])]}),
        ("VectorIndexer", {"categoryMaps": [(0, [(0.0, 7)])]}),
        ("MinMaxScaler", {"originalMin": {"type": 1, "values": [1.0]}}),
        ("MaxAbsScaler", {"maxAbs": {"type": 0, "size": 2, "indices": [5], "values": [1.0]}}),
    ],
)
def test_a_damaged_model_is_refused(name, damage, tmp_path):
    model = getattr(ml, name)(inputCol="v", outputCol="o").fit(vectors([1, 2], [3, 4]))
    model.save(tmp_path)
    folder = Folder(tmp_path)
    folder.write_table(pa.Table.from_pylist([folder.read_row() | damage], folder.read_table().schema))
    with pytest.raises(StorageError, match="cannot load"):
        type(model).load(tmp_path)
