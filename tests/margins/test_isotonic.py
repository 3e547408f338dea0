import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import isotonic

from firesteel.core.errors import IllegalArgumentException, StorageError
from firesteel.engine.local import LocalDataset
from firesteel.ml.regression import IsotonicRegression, IsotonicRegressionModel
from firesteel.store.folder import Folder
from tests.compare import MLLIB
from tests.logistic.support import table
from tests.margins.support import numbers, on_spark


def sample(rows, seed=0, digits=2):
    random = np.random.default_rng(seed)
    x = random.normal(size=rows).round(digits)
    return x, x + np.sin(4 * x) + random.normal(size=rows), random.choice([0.0, 0.5, 1.0, 3.0], rows)


def assert_like_scikit_learn(model, x, y, weights=None):
    peer = isotonic.IsotonicRegression(increasing=model.getIsotonic(), out_of_bounds="clip").fit(
        x, y, weights
    )
    probes = np.concatenate([x, x + 0.003, [-1e9, 1e9]])
    found = numbers(model.transform(pa.table({"features": probes})), "prediction")
    np.testing.assert_allclose(found, peer.predict(probes), 1e-9, 1e-9)


@pytest.mark.parametrize("rising", [True, False])
def test_it_finds_sparks_boundaries_across_executors(rising, distributed):
    x, y, weights = sample(3000, digits=3)
    features, labels = np.column_stack([-x, x]), y if rising else -y
    frame = on_spark(distributed, features, label=labels, weight=weights)
    settings = {"isotonic": rising, "weightCol": "weight", "featureIndex": 1}
    distributed.conf.set("spark.firesteel.taskMemory", "32KB")
    try:
        ours = IsotonicRegression(**settings).fit(frame)
    finally:
        distributed.conf.unset("spark.firesteel.taskMemory")
    theirs = MLLIB.IsotonicRegression(**settings).fit(frame)
    np.testing.assert_array_equal(ours.boundaries.toArray(), theirs.boundaries.toArray())
    np.testing.assert_allclose(ours.predictions.toArray(), theirs.predictions.toArray(), 1e-9)
    for value in (-np.inf, -0.12345, float(x[0]), 9.0):
        assert ours.predict(value) == pytest.approx(theirs.predict(value), rel=1e-9)


@given(
    st.lists(st.tuples(st.integers(-5, 5), st.integers(-3, 3), st.integers(1, 3)), min_size=1), st.booleans()
)
def test_small_tables_full_of_ties(rows, rising):
    x, y, weights = np.array(rows, float).T
    data = pa.table({"features": x, "label": y, "w": weights})
    model = IsotonicRegression(isotonic=rising, weightCol="w").fit(data)
    assert_like_scikit_learn(model, x, y, weights)
    assert (np.diff(model.boundaries.toArray()) > 0).all()


@pytest.mark.parametrize("digits", [1, 3, 12])
@pytest.mark.parametrize("shape", ["noisy", "rising", "falling", "skewed", "sorted"])
def test_many_blocks_and_ranges(shape, digits, many_blocks, monkeypatch):
    monkeypatch.setattr(LocalDataset, "task_bytes", 50_000)
    x, y, weights = sample(6000, digits=digits)
    y = {"rising": x**3, "falling": -x}.get(shape, y)
    x = {"skewed": np.exp(5 * x), "sorted": np.sort(x)}.get(shape, x)
    model = IsotonicRegression(weightCol="w").fit(pa.table({"features": x, "label": y, "w": weights}))
    assert_like_scikit_learn(model, x, y, weights)


def test_it_reads_whole_numbers_or_one_slot():
    plain = IsotonicRegression().fit(pa.table({"features": [1, 2, 3, 4], "label": [1, 3, 2, 5]}))
    data = table([[np.nan, x] for x in (1, 2, 3, 4)], [1, 3, 2, 5], layout="sparse")
    slot = IsotonicRegression(featureIndex=1).fit(data)
    for model in (plain, slot):
        assert list(model.boundaries) == [1, 2, 3, 4] and list(model.predictions) == [1, 2.5, 2.5, 5]
    assert slot.predict(3.5) == slot.predict([0.0, 3.5]) == 3.75


@pytest.mark.parametrize(
    ("data", "settings", "message"),
    [
        (pa.table({"features": [1.0, None], "label": [1.0, 2.0]}), {}, "'features' holds null"),
        (table([[1.0], [np.inf]], [1, 2]), {}, "inf in slot 0"),
        (table([[1.0], [2.0]], [1, np.nan]), {}, "'label' holds NaN"),
        (table([[1.0], [1.0]], [1e308, 1e308]), {}, "overflows"),
        (table([[1.0], [2.0]], [1, 2]), {"featureIndex": 1}, "featureIndex is 1.*size 1"),
        (table([[1.0], [2.0]], [1, 2], [1.0, -1.0]), {"weightCol": "weight"}, "'weight' holds -1"),
        (table([[1.0], [2.0]], [1, 2], [0.0, 0.0]), {"weightCol": "weight"}, "no row has a weight"),
    ],
)
def test_bad_input(data, settings, message):
    with pytest.raises(IllegalArgumentException, match=f"IsotonicRegression: .*{message}"):
        IsotonicRegression(**settings).fit(data)


def test_nan_has_no_prediction_and_unordered_boundaries_do_not_load(tmp_path):
    model = IsotonicRegression().fit(table([[1.0], [2.0]], [1, 2]))
    with pytest.raises(IllegalArgumentException, match="NaN"):
        model.predict(np.nan)
    model.save(tmp_path)
    Folder(tmp_path).write_table(pa.table({"boundaries": [[2.0, 1.0]], "predictions": [[1.0, 2.0]]}))
    with pytest.raises(StorageError, match="do not rise"):
        IsotonicRegressionModel.load(tmp_path)
