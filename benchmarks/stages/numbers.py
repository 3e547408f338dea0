"""Scalers, binning and vector arithmetic. Each peer starts from its own best form of the table."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from benchmarks.stages import Job, Race
from benchmarks.stages.shapes import either, generator
from firesteel.core.groups import Sparse
from firesteel.core.matrix import Matrix
from firesteel.core.vector_columns import matrix_from_arrow, matrix_to_arrow

WIDTH, WIDE, STORED = either(20, 13), 100_000, either(25, 16)
NAMES = [f"x{index}" for index in range(WIDTH)]
SPLITS = [-np.inf, *np.linspace(-2, 2, 9).tolist(), np.inf]
FACTORS = np.linspace(0.5, 2, WIDTH)
KEPT = [WIDTH - 3, 2, 3, 11, 8]

Peer = Callable[[pa.Table], Job]


def _cells(rows: int, width: int = WIDTH) -> Any:
    return generator(width).normal(size=(rows, width))


def _vectors(cells: Any) -> pa.Array:
    return matrix_to_arrow(Matrix.from_dense(cells))


def columns(rows: int, width: int = WIDTH) -> pa.Table:
    return pa.table(dict(zip(NAMES, _cells(rows, width).T.copy())))


def dense(rows: int, width: int = WIDTH) -> pa.Table:
    return pa.table({"v": _vectors(_cells(rows, width))})


def half_categorical(rows: int) -> pa.Table:
    cells = _cells(rows)
    cells[:, ::2] = cells[:, ::2].round()
    return pa.table({"v": _vectors(cells)})


def two_vectors(rows: int) -> pa.Table:
    return pa.table({"v": _vectors(_cells(rows, 4)), "w": _vectors(_cells(rows, either(6, 3)))})


def wide(rows: int) -> pa.Table:
    random, stretch = generator(), WIDE // STORED
    slots = (random.integers(stretch, size=(rows, STORED)) + stretch * np.arange(STORED)).astype(np.int32)
    values = random.random((rows, STORED)) + 0.5
    label = (random.normal(size=WIDE)[slots] * values).sum(axis=1) + random.normal(size=rows) > 0
    entries = Sparse(np.arange(rows + 1) * STORED, slots.ravel(), values.ravel(), WIDE)
    return pa.table({"v": matrix_to_arrow(Matrix(rows, (entries,), layout="sparse")), "label": label * 1.0})


def _array(table: pa.Table, name: str = "v") -> Any:
    """As a NumPy array or a SciPy matrix."""
    from scipy.sparse import csr_matrix

    if name not in table.column_names:
        return np.array([column.to_numpy() for column in table.columns]).T
    matrix = matrix_from_arrow(table[name].combine_chunks(), name)
    if matrix.is_dense:
        return matrix.to_dense().copy()
    starts, indices, values = matrix.to_sparse().entries
    return csr_matrix((values.copy(), indices.copy(), starts), (matrix.rows, matrix.width))


def numpy(work: Callable[[Any], Any]) -> Peer:
    return lambda table: partial(work, _array(table))


def sklearn(name: str, **settings: Any) -> Peer:
    def prepare(table: pa.Table) -> Job:
        from sklearn import preprocessing

        return partial(getattr(preprocessing, name)(**settings).fit_transform, _array(table))

    return prepare


def polars(each: Callable[[Any], Any]) -> Peer:
    """The same expression on every slot, held as a column of its own. Vectors end as one matrix."""

    def prepare(table: pa.Table) -> Job:
        import polars

        frame = polars.from_numpy(np.asfortranarray(_array(table)), orient="row")
        job = partial(frame.select, each(polars.all()))
        return (lambda: job().to_numpy()) if "v" in table.column_names else job

    return prepare


def _shifted(cells: Any, centre: Any, spread: Any) -> Any:
    out = cells - centre
    out *= 1 / spread
    return out


def _by_range(cells: Any) -> Any:
    return _shifted(cells, low := cells.min(axis=0), cells.max(axis=0) - low)


def _by_quartiles(cells: Any) -> Any:
    low, median, high = np.sort(cells.T.copy())[:, np.arange(1, 4) * len(cells) // 4].T
    return _shifted(cells, median, high - low)


def _deciles(cells: Any) -> Any:
    return [np.sort(x)[np.arange(1, 10) * len(x) // 10].searchsorted(x, "right") for x in cells.T]


def _indexed(cells: Any) -> Any:
    out = cells.copy()
    for slot, column in enumerate(cells.T):
        if len(np.unique(column[:100])) <= 20 and len(known := np.unique(column)) <= 20:
            out[:, slot] = known.searchsorted(column)
    return out


def _outer(table: pa.Table) -> Job:
    return partial(np.einsum, "ij,ik->ijk", _array(table), _array(table, "w"))


def _cosines(cells: Any) -> Any:
    from scipy import fft

    return fft.dct(cells, norm="ortho", workers=-1)


def _stacked(table: pa.Table) -> Job:
    return partial(np.column_stack, [column.to_numpy() for column in table.columns])


def _concatenated(table: pa.Table) -> Job:
    import polars

    frame: Any = polars.from_arrow(table)
    return partial(frame.select, polars.concat_arr(polars.all()))


def _checked_sizes(table: pa.Table) -> Job:
    lists = table["v"].combine_chunks().field("values")
    return lambda: (lists.value_lengths().to_numpy() == WIDTH).all()


def _centred_fit(ml: Any) -> Callable[[Any], Any]:
    scaler = ml.StandardScaler(inputCol="v", outputCol="features", withMean=True)
    return ml.Pipeline(stages=[scaler, ml.LogisticRegression(regParam=0.1, maxIter=20)]).fit


def _uncentred_fit(table: pa.Table) -> Job:
    """scikit-learn refuses to centre sparse rows. With an intercept, the model is the same without it."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    steps = StandardScaler(with_mean=False), LogisticRegression(C=10 / len(table), max_iter=20, tol=1e-6)
    return partial(make_pipeline(*steps).fit, _array(table), table["label"].to_numpy())


def on_v(name: str, **settings: Any) -> Callable[[Any], Any]:
    return lambda ml: getattr(ml, name)(inputCol="v", outputCol="out", **settings)


def on_four(name: str, **settings: Any) -> Callable[[Any], Any]:
    return lambda ml: getattr(ml, name)(inputCols=NAMES[:4], outputCols=list("abcd"), **settings)


four_columns = partial(columns, width=4)

RACES = [
    Race(
        "StandardScaler",
        dense,
        500_000,
        on_v("StandardScaler", withMean=True),
        {
            "scikit-learn": sklearn("StandardScaler"),
            "NumPy": numpy(lambda x: _shifted(x, x.mean(axis=0), x.std(axis=0))),
            "Polars": polars(lambda x: (x - x.mean()) / x.std()),
        },
        spark_rows=1_000_000,
    ),
    Race(
        "StandardScaler, centring 100,000 sparse slots, and LogisticRegression",
        wide,
        100_000,
        _centred_fit,
        {"scikit-learn, not centring": _uncentred_fit},
    ),
    Race(
        "MinMaxScaler",
        dense,
        500_000,
        on_v("MinMaxScaler"),
        {
            "scikit-learn": sklearn("MinMaxScaler"),
            "NumPy": numpy(_by_range),
            "Polars": polars(lambda x: (x - x.min()) / (x.max() - x.min())),
        },
        spark_rows=1_000_000,
    ),
    Race(
        "MaxAbsScaler, sparse",
        wide,
        200_000,
        on_v("MaxAbsScaler"),
        {"scikit-learn": sklearn("MaxAbsScaler")},
        spark_rows=500_000,
    ),
    Race(
        "RobustScaler",
        dense,
        500_000,
        on_v("RobustScaler", withCentering=True),
        {
            "scikit-learn": sklearn("RobustScaler"),
            "NumPy": numpy(_by_quartiles),
            "Polars": polars(lambda x: (x - x.median()) / (x.quantile(0.75) - x.quantile(0.25))),
        },
        spark_rows=1_000_000,
    ),
    Race(
        "Normalizer",
        dense,
        500_000,
        on_v("Normalizer"),
        {
            "scikit-learn": sklearn("Normalizer"),
            "NumPy": numpy(lambda x: x * np.einsum("ij,ij->i", x, x)[:, None] ** -0.5),
        },
    ),
    Race(
        "Bucketizer",
        four_columns,
        1_000_000,
        on_four("Bucketizer", splitsArray=[SPLITS] * 4),
        {
            "NumPy": numpy(lambda x: np.searchsorted(SPLITS, x.T, "right")),
            "Polars": polars(lambda x: x.cut(SPLITS[1:-1], left_closed=True)),
        },
    ),
    Race(
        "QuantileDiscretizer",
        four_columns,
        1_000_000,
        on_four("QuantileDiscretizer", numBuckets=10),
        {
            "scikit-learn": sklearn("KBinsDiscretizer", n_bins=10, encode="ordinal", subsample=None),
            "NumPy": numpy(_deciles),
            "Polars": polars(lambda x: x.qcut(10, left_closed=True)),
        },
        spark_rows=2_000_000,
    ),
    Race(
        "Binarizer",
        four_columns,
        1_000_000,
        on_four("Binarizer", threshold=0.5),
        {
            "scikit-learn": sklearn("Binarizer", threshold=0.5),
            "NumPy": numpy(lambda x: (x > 0.5).astype(float)),
            "Polars": polars(lambda x: (x > 0.5).cast(float)),
        },
    ),
    Race(
        "VectorAssembler",
        columns,
        500_000,
        lambda ml: ml.VectorAssembler(inputCols=NAMES, outputCol="out"),
        {"NumPy": _stacked, "Polars": _concatenated},
    ),
    Race(
        "VectorIndexer",
        half_categorical,
        500_000,
        on_v("VectorIndexer"),
        {"NumPy": numpy(_indexed)},
        spark_rows=1_000_000,
    ),
    Race(
        "VectorSlicer",
        dense,
        500_000,
        on_v("VectorSlicer", indices=KEPT),
        {"NumPy": numpy(lambda x: x.take(KEPT, axis=1))},
    ),
    Race(
        "VectorSizeHint",
        dense,
        500_000,
        lambda ml: ml.VectorSizeHint(inputCol="v", size=WIDTH),
        {"Arrow": _checked_sizes},
    ),
    Race(
        "Interaction",
        two_vectors,
        500_000,
        lambda ml: ml.Interaction(inputCols=["v", "w"], outputCol="out"),
        {"NumPy": _outer},
    ),
    Race(
        "PolynomialExpansion",
        partial(dense, width=either(6, 5)),
        200_000,
        on_v("PolynomialExpansion", degree=3),
        {"scikit-learn": sklearn("PolynomialFeatures", degree=3, include_bias=False, order="F")},
    ),
    Race(
        "ElementwiseProduct",
        dense,
        500_000,
        lambda ml: on_v("ElementwiseProduct", scalingVec=ml.Vectors.dense(FACTORS))(ml),
        {"NumPy": numpy(lambda x: x * FACTORS)},
    ),
    Race("DCT", dense, 500_000, on_v("DCT"), {"SciPy": numpy(_cosines)}),
]
