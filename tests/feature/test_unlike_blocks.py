"""Results do not depend on how each block is stored, or on the scaling that it has pending."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import fft, stats

from firesteel.core.schema import VECTOR
from firesteel.core.vectors import vector_to_struct
from firesteel.ml.stat import ChiSquareTest, Correlation
from tests.compare import OURS as ml
from tests.compare import column


def sparse(row):
    return ml.Vectors.sparse(len(row), {slot: value for slot, value in enumerate(row) if value})


def table(vectors, **others):
    return pa.table({"v": pa.array(map(vector_to_struct, vectors), VECTOR), **others})


def cells(frame, name="o"):
    return np.array([vector.toArray() for vector in column(frame, name)])


def freedom_and_statistics(values, labels):
    tests = [stats.chi2_contingency(pd.crosstab(slot, labels), correction=False) for slot in values.T]
    return [[test.dof for test in tests], [test.statistic for test in tests]]


@pytest.fixture
def scaled_apart(session):
    """The union of two frames that were each centred by a scaler of their own."""
    random, parts = np.random.default_rng(0), []
    for factor in (1.0, 3.0):
        values = factor * random.integers(1, 4, (100, 60)) * (random.random((100, 60)) < 0.03)
        rows = [(sparse(row), float(random.integers(2))) for row in values]
        frame = session.createDataFrame(rows, ["v", "label"])
        parts.append(
            ml.StandardScaler(inputCol="v", outputCol="o", withMean=True).fit(frame).transform(frame)
        )
    return parts[0].union(parts[1])


def test_chi_square_of_frames_scaled_apart(scaled_apart):
    found = ChiSquareTest.test(scaled_apart, "o", "label").first()
    expected = freedom_and_statistics(cells(scaled_apart), np.array(column(scaled_apart, "label")))
    np.testing.assert_allclose([found.degreesOfFreedom, found.statistics.toArray()], expected, atol=1e-9)


def test_spearman_of_frames_scaled_apart(scaled_apart):
    found = Correlation.corr(scaled_apart, "o", "spearman").first()[0].toArray()
    expected = pd.DataFrame(cells(scaled_apart)).corr("spearman")
    np.testing.assert_allclose(np.triu(found, 1), np.triu(expected, 1), atol=1e-9)


def test_quantiles_of_frames_scaled_apart(scaled_apart):
    model = ml.RobustScaler(inputCol="o", outputCol="p").fit(scaled_apart)
    low, median, high = np.quantile(cells(scaled_apart), [0.25, 0.5, 0.75], axis=0, method="inverted_cdf")
    np.testing.assert_allclose([model.range.toArray(), model.median.toArray()], [high - low, median])


@pytest.mark.parametrize("width", [20, 300])
def test_equal_values_scale_alike_in_dense_and_sparse_blocks(width, monkeypatch):
    monkeypatch.setattr("firesteel.core.block.MAX_ROWS", 8)
    values = np.random.default_rng(0).integers(0, 7, (16, width)) * 0.3
    frame = table([*map(ml.Vectors.dense, values), *map(sparse, values)])
    found = cells(ml.MinMaxScaler(min=-1.0, inputCol="v", outputCol="o").fit(frame).transform(frame))
    np.testing.assert_array_equal(found[:16], found[16:])


@pytest.mark.parametrize(("width", "centred"), [(200, True), (300, False)])
def test_the_least_value_becomes_zero_after_another_scaler(width, centred):
    frame = table(map(ml.Vectors.dense, np.random.default_rng(0).normal(3, 1, (20, width))))
    first = ml.StandardScaler(inputCol="v", outputCol="s", withMean=centred)
    model = ml.Pipeline(stages=[first, ml.MinMaxScaler(inputCol="s", outputCol="o")]).fit(frame)
    assert not cells(model.transform(frame)).min(axis=0).any()


def test_the_assembler_drops_the_zeros_that_a_scaler_made():
    product = ml.ElementwiseProduct(scalingVec=[0, 0, 0, 0, 0, 2], inputCol="v", outputCol="s")
    stages, frame = [product, ml.VectorAssembler(inputCols=["s"], outputCol="o")], table([sparse([1] * 6)])
    [made] = column(ml.Pipeline(stages=stages).fit(frame).transform(frame), "o")
    assert str(made) == "(6,[5],[2.0])"


ROW_BY_ROW = [
    ("Normalizer", {}, lambda x: x / np.linalg.norm(x)),
    ("Binarizer", {"threshold": 1.5}, lambda x: x > 1.5),
    ("DCT", {}, lambda x: fft.dct(x, norm="ortho")),
    ("PolynomialExpansion", {"degree": 1}, lambda x: x),
    ("VectorSlicer", {"indices": [1, 0]}, lambda x: x[[1, 0]]),
]


@pytest.mark.parametrize(("name", "settings", "expected"), ROW_BY_ROW, ids=[each[0] for each in ROW_BY_ROW])
@pytest.mark.parametrize("kind", ["arrow", "pandas", "embedded"])
def test_vectors_of_several_sizes_go_row_by_row(name, settings, expected, kind, session):
    vectors = [
        ml.Vectors.dense([1, 2, 3]),
        sparse([0, 4]),
        sparse([0, 0, 0, 5]),
        ml.Vectors.dense([2, 1]),
    ] * 2
    frame = table(vectors) if kind == "arrow" else pd.DataFrame({"v": vectors})
    frame = session.createDataFrame(frame) if kind == "embedded" else frame
    made = column(getattr(ml, name)(inputCol="v", outputCol="o", **settings).transform(frame), "o")
    for found, given in zip(made, vectors, strict=True):
        np.testing.assert_allclose(found.toArray(), expected(given.toArray()), atol=1e-12)
