"""Summarizer, the conversions between vectors and arrays, and the libsvm and text readers."""

import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from benchmarks.stages import Job, Race
from benchmarks.stages.shapes import either, generator
from firesteel.core.groups import Sparse
from firesteel.core.matrix import Matrix
from firesteel.core.vector_columns import matrix_from_arrow, matrix_to_arrow
from firesteel.ml.functions import array_to_vector, vector_to_array
from firesteel.sql import DataFrame, SparkSession

METRICS = ("mean", "variance", "min", "max", "numNonZeros", "normL1", "normL2")


def dense(rows: int) -> pa.Table:
    random = generator()
    vectors = matrix_to_arrow(Matrix.from_dense(random.normal(size=(rows, either(20, 13)))))
    return pa.table({"key": random.integers(0, 100, rows), "v": vectors})


def sparse(rows: int, step: int = 2000, stored: int = 30) -> pa.Table:
    random = generator()
    indices = (random.integers(0, step, (rows, stored)) + step * np.arange(stored)).astype(np.int32).ravel()
    cells = Sparse(np.arange(rows + 1) * stored, indices, random.random(len(indices)).round(6), step * stored)
    return pa.table({"v": matrix_to_arrow(Matrix(rows, (cells,), layout="sparse"))})


def arrays(rows: int) -> pa.Table:
    items = generator().random(rows * 20, np.float32)
    return pa.table({"v": pa.ListArray.from_arrays(np.arange(rows + 1, dtype=np.int32) * 20, items)})


def _matrix(table: pa.Table) -> Matrix:
    return matrix_from_arrow(table["v"].combine_chunks(), "v")


def _csr(table: pa.Table) -> Any:
    from scipy.sparse import csr_matrix

    cells = _matrix(table).to_sparse()
    return csr_matrix((cells.values.copy(), cells.indices.copy(), cells.starts), (len(table), cells.width))


def _embedded(frame: Any) -> DataFrame:
    """Columns belong to the DataFrame, so another kind of table is wrapped in one."""
    return (
        frame if isinstance(frame, DataFrame) else SparkSession.builder.getOrCreate().createDataFrame(frame)
    )


def _summarise(*keys: str) -> Callable[[Any], Any]:
    return lambda ml: (
        lambda frame: (
            _embedded(frame).groupBy(*keys).agg(ml.Summarizer.metrics(*METRICS).summary("v")).toArrow()
        )
    )


def _select(function: Callable[[str], Any]) -> Callable[[Any], Any]:
    return lambda ml: lambda frame: _embedded(frame).select(function("v")).toArrow()


def summary_in_numpy(table: pa.Table) -> Job:
    x = _matrix(table).to_dense()
    return lambda: (
        (x.mean(0), x.var(0, ddof=1), x.min(0), x.max(0), np.count_nonzero(x, 0)),
        (abs(x).sum(0), np.sqrt(np.einsum("ij,ij->j", x, x))),
    )


def summary_in_polars(*keys: str) -> Callable[[pa.Table], Job]:
    def prepare(table: pa.Table) -> Job:
        import polars as pl

        frame = pl.from_numpy(_matrix(table).to_dense()).with_columns(key=table["key"].to_numpy()).lazy()
        x = pl.exclude("key")
        metrics = [x.mean(), x.var(), x.min(), x.max(), (x != 0).sum(), x.abs().sum(), (x * x).sum().sqrt()]
        named = [each.name.suffix(name) for each, name in zip(metrics, METRICS)]
        return (frame.group_by(keys).agg(named) if keys else frame.select(named)).collect

    return prepare


def summary_in_sklearn(table: pa.Table) -> Job:
    from sklearn.utils.sparsefuncs import mean_variance_axis, min_max_axis

    x = _csr(table)
    return lambda: (
        (mean_variance_axis(x, 0), min_max_axis(x, 0), x.getnnz(0)),
        (abs(x).sum(0), np.sqrt(x.power(2).sum(0))),
    )


def widened_in_numpy(table: pa.Table) -> Job:
    items = table["v"].combine_chunks().flatten().to_numpy()
    return lambda: items.astype(np.float64)


@cache
def _folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="firesteel-")


def libsvm_file(rows: int) -> pa.Table:
    """A table of the file's path."""
    from sklearn.datasets import dump_svmlight_file

    path = str(Path(_folder().name, "rows.libsvm"))
    dump_svmlight_file(_csr(sparse(rows)), np.arange(rows) % 2, path, zero_based=False)
    return pa.table({"path": [path]})


def text_file(rows: int) -> pa.Table:
    path, lengths = Path(_folder().name, "rows.txt"), generator().integers(1, 20, rows)
    path.write_text(
        "".join(f"{row} café {'word ' * length}\n" for row, length in enumerate(lengths)), "utf-8"
    )
    return pa.table({"path": [str(path)]})


def _path(frame: Any) -> str:
    return _embedded(frame).collect()[0].path


def _read(format: str) -> Callable[[Any], Any]:
    return lambda ml: (
        lambda frame: SparkSession.builder.getOrCreate().read.load(_path(frame), format).toArrow()
    )


def libsvm_in_sklearn(table: pa.Table) -> Job:
    from sklearn.datasets import load_svmlight_file

    path = _path(table)
    return lambda: load_svmlight_file(path, zero_based=False)


def lines_in_polars(table: pa.Table) -> Job:
    import polars as pl

    path = _path(table)
    return lambda: pl.read_csv(path, has_header=False, separator="\x1f", quote_char=None, infer_schema=False)


def lines_in_arrow(table: pa.Table) -> Job:
    from pyarrow import csv

    path, names = _path(table), csv.ReadOptions(column_names=["value"])
    types = csv.ConvertOptions(column_types={"value": pa.string()})
    return lambda: csv.read_csv(path, names, csv.ParseOptions(delimiter="\x1f", quote_char=False), types)


RACES = [
    Race(
        "Summarizer", dense, 500_000, _summarise(), {"NumPy": summary_in_numpy, "Polars": summary_in_polars()}
    ),
    Race("Summarizer, 100 groups", dense, 500_000, _summarise("key"), {"Polars": summary_in_polars("key")}),
    Race("Summarizer, sparse", sparse, 200_000, _summarise(), {"scikit-learn": summary_in_sklearn}),
    Race(
        "vector_to_array",
        lambda rows: sparse(rows, step=5, stored=10),
        500_000,
        _select(vector_to_array),
        {"SciPy": lambda table: _csr(table).toarray},
    ),
    Race("array_to_vector", arrays, 500_000, _select(array_to_vector), {"NumPy": widened_in_numpy}),
    Race("read libsvm", libsvm_file, 50_000, _read("libsvm"), {"scikit-learn": libsvm_in_sklearn}),
    Race(
        "read text", text_file, 1_000_000, _read("text"), {"Polars": lines_in_polars, "Arrow": lines_in_arrow}
    ),
]
