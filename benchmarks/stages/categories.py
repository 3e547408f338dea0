"""Indexers, encoders, the imputer and SQL."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.stages import Job, Race
from benchmarks.stages.shapes import either, generator

_FOLDS, _SMOOTHING, _PERIOD, _LEAST = 5, 10.0, 24.0, 200
_LABELS = [f"shop {number}" for number in range(either(1000, 3700))]


def shops(rows: int) -> pa.Table:
    """Categories of very different sizes."""
    random = generator()
    index = (len(_LABELS) * random.random(rows) ** 3).astype(np.int32)
    return pa.table(
        {
            "shop": pa.array(_LABELS).take(index),
            "index": index.astype(float),
            "hour": random.random(rows) * _PERIOD,
            "gappy": pa.array(random.normal(size=rows), mask=random.random(rows) < 0.1),
            "label": (random.random(rows) < 0.2 + 0.1 * (index % 5)).astype(float),
        }
    )


def users(rows: int) -> pa.Table:
    """Half as many categories as rows."""
    random = generator()
    ids = pa.array(random.permutation(rows) // 2).cast(pa.string())
    return pa.table({"user": pc.binary_join_element_wise("u", ids, ""), "x": random.normal(size=rows)})


def polars(work: Callable[[pl.DataFrame], Any]) -> Callable[[pa.Table], Job]:
    return lambda table: partial(work, pl.DataFrame(table))


def arrow(work: Callable[[pa.Table], Any]) -> Callable[[pa.Table], Job]:
    return lambda table: partial(work, table)


def _coded(table: pa.Table, name: str = "shop") -> tuple[pa.Array, Any]:
    encoded = table[name].chunk(0).dictionary_encode()
    return encoded.dictionary, encoded.indices.to_numpy()


def _index_in_arrow(table: pa.Table, name: str = "shop") -> Any:
    labels, codes = _coded(table, name)
    keys = [("count", "descending"), ("label", "ascending")]
    order = pc.sort_indices(pa.table({"count": np.bincount(codes), "label": labels}), keys).to_numpy()
    ranks = np.empty(len(order))
    ranks[order] = np.arange(len(order))
    return ranks.take(codes)


def _index_in_polars(frame: pl.DataFrame) -> Any:
    labels = frame.group_by("shop").len().sort(["len", "shop"], descending=[True, False])["shop"]
    return frame["shop"].cast(pl.Enum(labels)).to_physical().cast(pl.Float64)


def _one_hot_in_scipy(table: pa.Table) -> Any:
    from scipy.sparse import csr_array

    codes = table["index"].to_numpy().astype(np.int32)
    return csr_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1, dtype=np.int32)))


def _wide_in_scipy(table: pa.Table) -> Any:
    from scipy.sparse import csr_array

    codes, ones = _index_in_arrow(table, "user").astype(np.int32), np.ones(len(table))
    values = np.column_stack([table["x"].to_numpy(), ones]).ravel()
    indices = np.column_stack([np.zeros_like(codes), codes + 1]).ravel()
    return csr_array((values, indices, np.arange(0, len(values) + 1, 2, dtype=np.int32)))


def _wide_pipeline(ml: Any) -> Any:
    stages = [
        ml.StringIndexer(inputCol="user", outputCol="index"),
        ml.OneHotEncoder(inputCol="index", outputCol="hot"),
        ml.VectorAssembler(inputCols=["x", "hot"], outputCol="features"),
    ]
    return ml.Pipeline(stages=stages)


def _scikit_learn(make: Callable[[Any], Any], column: str) -> Callable[[pa.Table], Job]:
    def prepare(table: pa.Table) -> Job:
        import sklearn.impute
        import sklearn.preprocessing

        labels = table["label"].to_numpy() if "label" in table.column_names else None
        return partial(make(sklearn).fit_transform, table.select([column]).to_pandas(), labels)

    return prepare


def _means_in_numpy(table: pa.Table) -> Any:
    codes, labels = _coded(table)[1], table["label"].to_numpy()
    means = (np.bincount(codes, labels) + _SMOOTHING * labels.mean()) / (np.bincount(codes) + _SMOOTHING)
    return means.take(codes)


def _means_in_polars(frame: pl.DataFrame) -> Any:
    mean = (pl.sum("label") + _SMOOTHING * frame["label"].mean()) / (pl.len() + _SMOOTHING)  # type: ignore[operator]
    return frame.select(mean.over("shop"))


def _out_of_fold_in_numpy(table: pa.Table) -> Any:
    names, codes = _coded(table)
    cells = codes * _FOLDS + generator().integers(_FOLDS, size=len(codes), dtype=np.int32)
    by_fold = (
        np.bincount(cells, weights, len(names) * _FOLDS).reshape(-1, _FOLDS)
        for weights in (None, table["label"].to_numpy())
    )
    counts, sums = (each.sum(axis=1, keepdims=True) - each for each in by_fold)
    return ((sums + _SMOOTHING * sums.sum(axis=0) / counts.sum(axis=0)) / (counts + _SMOOTHING)).take(cells)


def _frequency_in_numpy(table: pa.Table) -> Any:
    codes = _coded(table)[1]
    return (np.bincount(codes) / len(codes)).take(codes)


def _group_in_arrow(table: pa.Table) -> Any:
    labels, codes = _coded(table)
    return pc.if_else(np.bincount(codes) >= _LEAST, labels, "other").take(codes)


def _circle_in_numpy(table: pa.Table) -> Any:
    angles = table["hour"].to_numpy() * (2 * np.pi / _PERIOD)
    return np.sin(angles), np.cos(angles)


def _impute(
    strategy: str, name: str, in_polars: Callable[[pl.Expr], pl.Expr], in_arrow: Callable[[Any], Any]
) -> Race:
    """NaN is a gap too, both when the number is learned and when it is filled in."""
    theirs = strategy.replace("mode", "most_frequent")
    gappy = (column := pl.col(name)).fill_nan(None)

    def filled(values: Any) -> Any:
        return values.fill_null(in_arrow(values))

    return Race(
        f"Imputer, {strategy}",
        shops,
        2_000_000,
        lambda ml: ml.Imputer(inputCol=name, outputCol="out", strategy=strategy),
        {
            "Polars": polars(lambda frame: frame.select(gappy).select(column.fill_null(in_polars(column)))),
            "Arrow": arrow(lambda table: filled(pc.if_else(pc.is_nan(table[name]), None, table[name]))),
            "scikit-learn": _scikit_learn(lambda sk: sk.impute.SimpleImputer(strategy=theirs), name),
        },
        spark_rows=4_000_000,
    )


_SHOP: dict[str, Any] = {"inputCol": "shop", "outputCol": "out"}
_ANGLE = pl.col("hour") * (2 * np.pi / _PERIOD)
_SQL = "SELECT *, hour * hour + index AS out, log(1 + hour) AS logged FROM __THIS__"

RACES = [
    Race(
        "StringIndexer",
        shops,
        2_000_000,
        lambda ml: ml.StringIndexer(**_SHOP),
        {"Arrow": arrow(_index_in_arrow), "Polars": polars(_index_in_polars)},
        spark_rows=4_000_000,
    ),
    Race(
        "IndexToString",
        shops,
        2_000_000,
        lambda ml: ml.IndexToString(inputCol="index", outputCol="out", labels=_LABELS),
        {
            "Arrow": arrow(lambda table: pa.array(_LABELS).take(table["index"].cast(pa.int32()))),
            "Polars": polars(lambda frame: pl.Series(_LABELS).gather(frame["index"].cast(pl.UInt32))),
        },
    ),
    Race(
        "OneHotEncoder",
        shops,
        2_000_000,
        lambda ml: ml.OneHotEncoder(inputCol="index", outputCol="out"),
        {
            "SciPy": arrow(_one_hot_in_scipy),
            "scikit-learn": _scikit_learn(lambda sk: sk.preprocessing.OneHotEncoder(), "index"),
        },
        spark_rows=4_000_000,
    ),
    Race(
        "Index, one-hot and assemble a million categories",
        users,
        2_000_000,
        _wide_pipeline,
        {"Arrow and SciPy": arrow(_wide_in_scipy)},
    ),
    Race(
        "TargetEncoder",
        shops,
        2_000_000,
        lambda ml: ml.Pipeline(stages=[ml.TargetEncoder(**_SHOP, smoothing=_SMOOTHING)]),
        {"NumPy": arrow(_means_in_numpy), "Polars": polars(_means_in_polars)},
    ),
    Race(
        "TargetEncoder, out of fold",
        shops,
        2_000_000,
        lambda ml: ml.TargetEncoder(**_SHOP, smoothing=_SMOOTHING, numFolds=_FOLDS).fitTransform,
        {
            "NumPy": arrow(_out_of_fold_in_numpy),
            "scikit-learn": _scikit_learn(
                lambda sk: sk.preprocessing.TargetEncoder(smooth=_SMOOTHING), "shop"
            ),
        },
    ),
    Race(
        "FrequencyEncoder",
        shops,
        2_000_000,
        lambda ml: ml.FrequencyEncoder(**_SHOP),
        {
            "NumPy": arrow(_frequency_in_numpy),
            "Polars": polars(lambda frame: frame.select(pl.len().over("shop") / len(frame))),
        },
    ),
    Race(
        "RareCategoryGrouper",
        shops,
        2_000_000,
        lambda ml: ml.RareCategoryGrouper(**_SHOP, minCount=_LEAST),
        {
            "Arrow": arrow(_group_in_arrow),
            "Polars": polars(
                lambda frame: frame.select(
                    pl.when(pl.len().over("shop") >= _LEAST).then("shop").otherwise(pl.lit("other"))
                )
            ),
        },
    ),
    Race(
        "CyclicalEncoder",
        shops,
        2_000_000,
        lambda ml: ml.CyclicalEncoder(inputCol="hour", outputCol="out", period=_PERIOD),
        {
            "NumPy": arrow(_circle_in_numpy),
            "Polars": polars(lambda frame: frame.select(sin=_ANGLE.sin(), cos=_ANGLE.cos())),
        },
    ),
    _impute("mean", "gappy", pl.Expr.mean, pc.mean),
    _impute("median", "gappy", pl.Expr.median, lambda values: pc.quantile(values)[0]),
    _impute("mode", "index", lambda values: values.mode().min(), lambda values: pc.mode(values)[0]["mode"]),
    Race(
        "SQLTransformer",
        shops,
        2_000_000,
        lambda ml: ml.SQLTransformer(statement=_SQL),
        {
            "Polars": polars(
                lambda frame: frame.with_columns(
                    out=pl.col("hour") * pl.col("hour") + pl.col("index"), logged=(1 + pl.col("hour")).log()
                )
            )
        },
    ),
]
