"""Documents of about 40 words from a vocabulary of 50,000 with Zipf's law, some capitalised or accented."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from sklearn.feature_extraction import FeatureHasher
from sklearn.feature_extraction import text as sk

from benchmarks.stages import Job, Race
from benchmarks.stages.shapes import either, generator
from firesteel.ml.feature import HashingTF, StopWordsRemover

WIDTH = 1 << 18
STOP_WORDS = StopWordsRemover.loadDefaultStopWords("english")
PATTERN = r"[a-z]+(?:'[a-z]+)?|[0-9]+"


@cache
def words(rows: int) -> pa.Table:
    random, letters = generator(), list("eeeetttaaooiinnsshrdlcumwfgypbvk" * 4 + "é")
    made = [
        "".join(random.choice(letters, length)) for length in random.integers(3, 12, either(50_000, 80_000))
    ]
    known = STOP_WORDS[:60] + made
    starts = np.append(0, np.cumsum(random.integers(*either((10, 71), (2, 55)), rows)))
    odds = 1 / np.arange(1, len(known) + 1)
    picks = random.choice(len(known), starts[-1], p=odds / odds.sum())
    picks += len(known) * (random.random(len(picks)) < 0.1)
    spelled = pa.array(known + [word.capitalize() for word in known]).take(picks)
    return pa.table({"words": pa.ListArray.from_arrays(pa.array(starts, pa.int32()), spelled)})


def texts(rows: int) -> pa.Table:
    return pa.table({"text": pc.binary_join(words(rows)["words"], " ")})


def counts(rows: int) -> pa.Table:
    return HashingTF(inputCol="words", outputCol="counts").transform(words(rows)).select(["counts"])


def visits(rows: int) -> pa.Table:
    random = generator()
    sizes = {"site": either(10_000, 33_000), "country": 100, "device": 5}
    names = {key: pa.array([f"{key[0]}{n}" for n in range(size)]) for key, size in sizes.items()}
    columns = {key: values.take(random.integers(len(values), size=rows)) for key, values in names.items()}
    return pa.table(columns | {"price": random.random(rows), "age": random.integers(18, 90, rows)})


def in_polars(expression: pl.Expr) -> Callable[[pa.Table], Job]:
    def prepare(table: pa.Table) -> Job:
        frame = pl.DataFrame(table).lazy()
        return lambda: frame.select(expression).collect()

    return prepare


def on_lists(work: Callable[[list[Any]], Any]) -> Callable[[pa.Table], Job]:
    def prepare(table: pa.Table) -> Job:
        rows = table.to_pylist() if table.num_columns > 1 else table.column(0).to_pylist()
        return lambda: work(rows)

    return prepare


def on_arrow(work: Callable[[pa.Array], Any]) -> Callable[[pa.Table], Job]:
    def prepare(table: pa.Table) -> Job:
        column = table.column(0).combine_chunks()
        return lambda: work(column)

    return prepare


def arrow_stop_words(lists: pa.Array) -> pa.Array:
    kept = pc.invert(pc.is_in(pc.utf8_lower(lists.values), pa.array(STOP_WORDS)))
    starts = np.append(0, np.cumsum(kept.to_numpy(zero_copy_only=False)))[lists.offsets.to_numpy()]
    return pa.LargeListArray.from_arrays(starts, lists.values.filter(kept))


def arrow_bigrams(lists: pa.Array) -> pa.Array:
    pairs, starts = (
        pc.binary_join_element_wise(lists.values[:-1], lists.values[1:], " "),
        lists.offsets.to_numpy(),
    )
    kept = np.ones(len(pairs), bool)
    kept[starts[1:-1] - 1] = False
    return pa.LargeListArray.from_arrays(starts - np.arange(len(starts)), pairs.filter(kept))


def summed(slots: Any, starts: Any, width: int, values: Any = None) -> Any:
    values = np.ones(len(slots)) if values is None else values
    matrix = sparse.csr_array((values, slots, starts), (len(starts) - 1, width), copy=True)
    matrix.sum_duplicates()
    return matrix


def arrow_counts(lists: pa.Array) -> Any:
    encoded = lists.values.dictionary_encode()
    codes = encoded.indices.to_numpy()
    ranks = np.argsort(np.argsort(-np.bincount(codes))).astype(np.int32)
    return summed(ranks[codes], lists.offsets.to_numpy(), len(ranks))


def polars_hashes(table: pa.Table) -> Job:
    """With Polars' own hash, which is cheaper than Spark's."""
    lists, starts = pl.Series(table["words"]), table["words"].combine_chunks().offsets.to_numpy()
    return lambda: summed((lists.explode().hash() % WIDTH).cast(pl.Int32).to_numpy(), starts, WIDTH)


def polars_features(table: pa.Table) -> Job:
    frame, numbers = pl.DataFrame(table), ("price", "age")
    slots = [
        (pl.lit(seed) if name in numbers else pl.col(name).hash(seed) % WIDTH).cast(pl.Int32).alias(name)
        for seed, name in enumerate(frame.columns)
    ]
    values = [
        pl.col(name).cast(pl.Float64) if name in numbers else pl.lit(1.0).alias(name)
        for name in frame.columns
    ]

    def job() -> Any:
        where, what = (frame.select(each).to_numpy(order="c").ravel() for each in (slots, values))
        return summed(where, np.arange(len(frame) + 1, dtype=np.int32) * frame.width, WIDTH, what)

    return job


def on_matrix(work: Callable[[Any], Any]) -> Callable[[pa.Table], Job]:
    def prepare(table: pa.Table) -> Job:
        _, _, indices, values = table["counts"].combine_chunks().flatten()
        matrix = summed(
            indices.values.to_numpy(), indices.offsets.to_numpy(), WIDTH, values.values.to_numpy()
        )
        return lambda: work(matrix)

    return prepare


def numpy_idf(matrix: Any) -> Any:
    holders = np.bincount(matrix.indices[matrix.data > 0], minlength=WIDTH)
    return matrix.data * np.log((matrix.shape[0] + 1) / (holders + 1))[matrix.indices]


def sklearn_tf_idf(documents: list[str]) -> Any:
    settings = {"tokenizer": str.split, "token_pattern": None, "alternate_sign": False, "norm": None}
    return sk.TfidfTransformer(norm=None).fit_transform(
        sk.HashingVectorizer(n_features=WIDTH, **settings).transform(documents)
    )


def tf_idf(ml: Any) -> Any:
    stages = [
        ml.Tokenizer(inputCol="text", outputCol="words"),
        ml.HashingTF(inputCol="words", outputCol="counts"),
        ml.IDF(inputCol="counts", outputCol="out"),
    ]
    return ml.Pipeline(stages=stages)


_LOWER = pl.col("text").str.to_lowercase()

RACES = [
    Race(
        "Tokenizer + HashingTF + IDF",
        texts,
        200_000,
        tf_idf,
        {"scikit-learn": on_lists(sklearn_tf_idf)},
        200_000,
    ),
    Race(
        "Tokenizer",
        texts,
        100_000,
        lambda ml: ml.Tokenizer(inputCol="text", outputCol="out"),
        {
            "Polars": in_polars(_LOWER.str.split(" ")),
            "Arrow": on_arrow(lambda texts: pc.ascii_split_whitespace(pc.utf8_lower(texts))),
        },
    ),
    Race(
        "RegexTokenizer, at gaps",
        texts,
        100_000,
        lambda ml: ml.RegexTokenizer(inputCol="text", outputCol="out", pattern=r"[^\p{L}\d]+"),
        {"Polars": in_polars(_LOWER.str.extract_all(r"[\p{L}0-9]+"))},
    ),
    Race(
        "RegexTokenizer, any pattern",
        texts,
        100_000,
        lambda ml: ml.RegexTokenizer(inputCol="text", outputCol="out", pattern=PATTERN, gaps=False),
        {"Polars": in_polars(_LOWER.str.extract_all(PATTERN))},
    ),
    Race(
        "StopWordsRemover",
        words,
        100_000,
        lambda ml: ml.StopWordsRemover(inputCol="words", outputCol="out"),
        {
            "Polars": in_polars(
                pl.col("words").list.filter(~pl.element().str.to_lowercase().is_in(STOP_WORDS))
            ),
            "Arrow": on_arrow(arrow_stop_words),
        },
    ),
    Race(
        "NGram",
        words,
        100_000,
        lambda ml: ml.NGram(inputCol="words", outputCol="out"),
        {"Arrow": on_arrow(arrow_bigrams)},
    ),
    Race(
        "HashingTF",
        words,
        100_000,
        lambda ml: ml.HashingTF(inputCol="words", outputCol="out"),
        {
            "scikit-learn": on_lists(
                FeatureHasher(WIDTH, input_type="string", alternate_sign=False).transform
            ),
            "Polars and SciPy": polars_hashes,
        },
    ),
    Race(
        "CountVectorizer",
        words,
        100_000,
        lambda ml: ml.CountVectorizer(inputCol="words", outputCol="out"),
        {
            "scikit-learn": on_lists(sk.CountVectorizer(analyzer=iter).fit_transform),
            "Arrow and SciPy": on_arrow(arrow_counts),
        },
        200_000,
    ),
    Race(
        "IDF",
        counts,
        100_000,
        lambda ml: ml.IDF(inputCol="counts", outputCol="out"),
        {
            "scikit-learn": on_matrix(sk.TfidfTransformer(norm=None).fit_transform),
            "NumPy": on_matrix(numpy_idf),
        },
        200_000,
    ),
    Race(
        "FeatureHasher",
        visits,
        500_000,
        lambda ml: ml.FeatureHasher(inputCols=["site", "country", "device", "price", "age"], outputCol="out"),
        {
            "scikit-learn": on_lists(FeatureHasher(WIDTH, alternate_sign=False).transform),
            "Polars and SciPy": polars_features,
        },
    ),
]
