"""Scalers, binning and vector stages against NumPy, SciPy and the mathematics."""

import itertools
import math
import tracemalloc

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import fft

from firesteel.core.groups import Sparse
from firesteel.core.matrix import Matrix
from firesteel.core.vector_columns import matrix_from_arrow, matrix_to_arrow
from firesteel.ml.feature import slotNames
from tests.compare import OURS as ml
from tests.compare import column

seeds = st.integers(0, 2**32)


def table(cells, layout="dense"):
    cells = np.array(cells, float)
    return pa.table({"v": matrix_to_arrow(Matrix(len(cells), (Sparse.from_dense(cells),), layout=layout))})


def random_table(seed, width=5):
    random = np.random.default_rng(seed)
    shape = int(random.integers(1, 40)), width
    cells = random.normal(size=shape).round(1) * (random.random(shape) < random.random(width) * 1.5)
    return table(cells, random.random(len(cells)) < random.choice([0, 0.5, 1])), cells


def run(name, frame, **settings):
    stage = getattr(ml, name)(inputCol="v", outputCol="o", **settings)
    made = (stage.fit(frame) if hasattr(stage, "fit") else stage).transform(frame)
    return matrix_from_arrow(made["o"].combine_chunks(), "o").to_dense()


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-9)


@given(seeds, st.sampled_from([0.0, -3.0]))
def test_range_scalers_follow_their_formulas(seed, low):
    frame, cells = random_table(seed)
    spread = np.ptp(cells, axis=0)
    shares = np.where(spread == 0, 0.5, (cells - cells.min(axis=0)) / np.where(spread == 0, 1, spread))
    assert_close(run("MinMaxScaler", frame, min=low, max=2.0), low + shares * (2 - low))
    assert_close(run("MaxAbsScaler", frame), cells / np.maximum(abs(cells).max(axis=0), 1e-9))


@pytest.mark.parametrize("layout", ["dense", "sparse"])
def test_min_max_keeps_the_digits_of_a_slot_far_from_zero(layout):
    found = run("MinMaxScaler", table([[1e15], [1e15 + 1], [1e15 + 3]], layout), min=-1.0, max=6.0)
    assert_close(found[:, 0], [-1, 4 / 3, 6])


@given(seeds)
def test_a_robust_scaler_learns_numpys_quantiles(seed):
    frame, cells = random_table(seed)
    model = ml.RobustScaler(inputCol="v", outputCol="o").fit(frame)
    low, median, high = np.quantile(cells, [0.25, 0.5, 0.75], axis=0, method="inverted_cdf")
    assert list(model.median) == list(median) and list(model.range) == list(high - low)


@given(seeds, st.sampled_from([1, 2, 3.5, math.inf]), st.sampled_from([1, 1e-200, 1e200]))
def test_norms_neither_overflow_nor_vanish(seed, p, size):
    _, cells = random_table(seed)
    norms = np.linalg.norm(cells, p, axis=1, keepdims=True)
    assert_close(run("Normalizer", table(cells * size, "smaller"), p=p), cells / np.where(norms, norms, 1))


@given(seeds, st.integers(1, 4))
def test_polynomials_count_through_the_exponents(seed, degree):
    frame, cells = random_table(seed, 4)
    powers = [
        each[::-1] for each in itertools.product(range(degree + 1), repeat=4) if 0 < sum(each) <= degree
    ]
    assert_close(
        run("PolynomialExpansion", frame, degree=degree), (cells[:, None] ** np.array(powers)).prod(axis=2)
    )


@pytest.mark.parametrize("width", [1, 7, 200])
def test_the_cosine_transform_and_its_inverse(width):
    frame, cells = random_table(width, width)
    assert_close(waves := run("DCT", frame), fft.dct(cells, norm="ortho"))
    assert_close(run("DCT", table(waves), inverse=True), cells)


@given(seeds, st.integers(2, 6))
def test_a_vector_indexer_ranks_the_values_with_zero_first(seed, limit):
    frame, cells = random_table(seed)
    for values, indices in zip(cells.T, run("VectorIndexer", frame, maxCategories=limit).T):
        known = sorted(set(values), key=lambda value: (value != 0, value))
        assert list(indices) == ([known.index(v) for v in values] if len(known) <= limit else list(values))


@given(st.lists(st.floats(allow_nan=False), min_size=1), st.sampled_from([1, 5, 100]))
def test_buckets_agree_with_a_search(values, count):
    inner = np.linspace(0, 50, count)
    stage = ml.Bucketizer(inputCol="x", outputCol="o", splits=[-math.inf, *inner, math.inf])
    values = [*values, *inner, -0.0]
    assert column(stage.transform(pa.table({"x": values})), "o") == list(inner.searchsorted(values, "right"))


def test_deciles_of_many_rows_are_exact():
    values = np.random.default_rng(0).permutation(200_000)
    model = ml.QuantileDiscretizer(inputCol="x", outputCol="o", numBuckets=10).fit(pa.table({"x": values}))
    assert model.getSplits() == [-math.inf, *range(19_999, 180_000, 20_000), math.inf]


def test_an_unsized_vector_and_a_repeated_column_interact():
    frame = table([[1, 2], [0, math.nan]])
    made = ml.Interaction(inputCols=["v", "v"], outputCol="o").transform(frame)
    np.testing.assert_equal([v.toArray() for v in column(made, "o")], [[1, 2, 2, 4], [0, 0, 0, math.nan]])


def test_the_first_category_interacts_in_a_sparse_vector_too():
    indexer = ml.VectorIndexer(inputCol="v", outputCol="i")
    pipeline = ml.Pipeline(stages=[indexer, ml.Interaction(inputCols=["i"], outputCol="o")])
    made = pipeline.fit(frame := table([[0], [4], [5]], "sparse")).transform(frame)
    assert [list(vector.toArray()) for vector in column(made, "o")] == np.eye(3).tolist()


def test_an_absent_zero_that_is_no_category_is_invalid():
    model = ml.VectorIndexer(inputCol="v", outputCol="o", handleInvalid="keep").fit(table([[5, 0], [7, 1]]))
    made = model.transform(table([[0, 1], [7, 0]], "sparse"))
    assert [list(vector.toArray()) for vector in column(made, "o")] == [[2, 1], [1, 0]]


def test_category_names_follow_their_indices(session):
    frame = session.createDataFrame([(ml.Vectors.dense(value),) for value in (-2, -0.0, 0, 5)], ["v"])
    made = ml.VectorIndexer(inputCol="v", outputCol="o", handleInvalid="keep").fit(frame).transform(frame)
    (entry,) = made.schema["o"].metadata["ml_attr"]["attrs"]["nominal"]
    assert [entry["vals"][int(vector[0])] for vector in column(made, "o")] == ["-2.0", "0.0", "0.0", "5.0"]
    assert entry["vals"][-1] == "__unknown"


@pytest.mark.parametrize("kind", ["Arrow", "DataFrame", "pandas"])
def test_slots_keep_their_names_from_stage_to_stage(kind, session):
    frame = session.createDataFrame([("UA", 1.0), ("UA", 2.0), ("DL", 4.0)], ["carrier", "miles"])
    frame = {"Arrow": frame.toArrow, "DataFrame": lambda: frame, "pandas": frame.toPandas}[kind]()
    for stage in (
        ml.StringIndexer(inputCol="carrier", outputCol="id"),
        ml.Interaction(inputCols=["id", "miles"], outputCol="a"),
        ml.VectorAssembler(inputCols=["miles", "a"], outputCol="b"),
        ml.MinMaxScaler(inputCol="b", outputCol="c"),
        ml.VectorSlicer(inputCol="c", outputCol="d", names=["carrier=DL:miles", "miles"]),
        ml.VectorIndexer(inputCol="d", outputCol="e"),
        ml.PolynomialExpansion(inputCol="e", outputCol="f"),
        ml.Normalizer(inputCol="f", outputCol="g"),
        ml.DCT(inputCol="d", outputCol="h"),
    ):
        frame = (stage.fit(frame) if hasattr(stage, "fit") else stage).transform(frame)
    first = "carrier=DL:miles"
    assert slotNames(frame, "g") == [first, f"{first}^2", "miles", f"{first}*miles", "miles^2"]
    assert slotNames(frame, "h") == ["dct(d)[0]", "dct(d)[1]"]


WIDE, ROWS = 50_000, 20_000  # 8 GB as a dense matrix


@pytest.fixture(scope="module")
def wide():
    random = np.random.default_rng(0)
    slots = (random.integers(WIDE // 5, size=(ROWS, 5)) + WIDE // 5 * np.arange(5)).astype(np.int32)
    slots[:, 0] %= 2
    entries = Sparse(np.arange(ROWS + 1) * 5, slots.ravel(), random.random(5 * ROWS) + 1, WIDE)
    return pa.table({"v": matrix_to_arrow(Matrix(ROWS, (entries,), layout="sparse")), "label": slots[:, 0]})


def peak_megabytes(work):
    """NumPy's, Numba's and Arrow's memory, once everything is compiled."""
    work()
    usual = pa.default_memory_pool()
    pa.set_memory_pool(counted := pa.proxy_memory_pool(usual))
    tracemalloc.start()
    try:
        work()
        return (tracemalloc.get_traced_memory()[1] + counted.max_memory()) / 2**20
    finally:
        tracemalloc.stop()
        pa.set_memory_pool(usual)
        _POOLS.append(counted)


_POOLS = []  # A pool must outlive its buffers.


def test_the_measure_of_memory_sees_a_dense_matrix(wide):
    assert peak_megabytes(matrix_from_arrow(wide["v"].chunk(0)[:100], "v").to_dense) > 100 * WIDE * 8 / 2**20


@pytest.mark.filterwarnings("ignore:.*did not converge")
@pytest.mark.parametrize(
    "scalers",
    [
        [("StandardScaler", {"withMean": True})],
        [("MinMaxScaler", {"min": -1.0})],
        [("RobustScaler", {"withCentering": True})],
        [("StandardScaler", {}), ("MinMaxScaler", {}), ("StandardScaler", {"withMean": True})],
    ],
    ids=lambda scalers: "-".join(name for name, _ in scalers),
)
def test_centred_wide_vectors_never_become_a_dense_matrix(scalers, wide, session, monkeypatch):
    monkeypatch.setenv("FIRESTEEL_THREADS", "2")
    names = ["v", "a", "b"][: len(scalers)] + ["features"]
    stages = [
        getattr(ml, kind)(inputCol=name, outputCol=output, **settings)
        for (kind, settings), (name, output) in zip(scalers, itertools.pairwise(names))
    ]
    pipeline = ml.Pipeline(stages=[*stages, ml.LogisticRegression(regParam=0.1, maxIter=5)])
    frame, areas = session.createDataFrame(wide), []

    def work():
        areas.append(ml.BinaryClassificationEvaluator().evaluate(pipeline.fit(frame).transform(frame)))

    assert peak_megabytes(work) < 120
    assert areas[-1] > 0.99


def test_a_dense_result_that_cannot_fit_is_refused_with_its_size(wide, monkeypatch):
    monkeypatch.setenv("FIRESTEEL_MEMORY", "1GB")
    model = ml.StandardScaler(inputCol="v", outputCol="o", withMean=True).fit(wide)
    with pytest.raises(ValueError, match="5,000 vectors of 50,000 stored numbers need 1.9 GB"):
        model.transform(wide)


def test_wide_polynomials_follow_the_stored_entries(wide):
    hint, expansion = (
        ml.VectorSizeHint(inputCol="v", size=WIDE),
        ml.PolynomialExpansion(inputCol="v", outputCol="o"),
    )
    (vector,) = column(expansion.transform(hint.transform(wide[:1])), "o")
    slots = column(wide[:1], "v")[0].indices.tolist()
    assert vector.size == math.comb(WIDE + 2, 2) - 1
    firsts = [math.comb(slot + 2, 2) - 1 for slot in slots]
    expected = [
        first + step for n, first in enumerate(firsts) for step in (0, *(s + 1 for s in slots[: n + 1]))
    ]
    assert vector.indices.tolist() == expected
