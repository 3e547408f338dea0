"""Frequent item sets and sequences. Every contender is timed until it holds all of its patterns."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from benchmarks.stages import Job, Race
from benchmarks.stages.shapes import generator
from benchmarks.tables import FLIGHTS


def _lists(lengths: Any, values: Any) -> pa.Array:
    return pa.ListArray.from_arrays(np.append(0, np.cumsum(lengths)).astype(np.int32), values)


def _planted(rows: int, items: int) -> tuple[Any, Any]:
    """The row and the item of each purchase: three of 2,000 favourite runs of items, with gaps."""
    random = generator()
    runs = (items * random.random((2000, 6)) ** 1.5).astype(np.int32)
    chosen = runs[(2000 * random.random((rows, 3)) ** 2).astype(int)].reshape(rows, -1)
    kept = random.integers(10, size=chosen.shape, dtype=np.int8) < 6
    return np.nonzero(kept)[0], chosen[kept]


def purchases(rows: int) -> pa.Table:
    """About 11 of 1,000 items in each basket."""
    owners, items = _planted(rows, 1000)
    pairs = np.unique(owners * 1000 + items)
    return pa.table({"items": _lists(np.bincount(pairs // 1000, minlength=rows), pairs % 1000)})


def answers(rows: int) -> pa.Table:
    """One of four answers to each of 24 related questions, so that long patterns are frequent."""
    random = generator()
    leanings = random.normal(size=(rows, 3)) @ random.normal(size=(3, 24)) + random.normal(size=(rows, 24))
    items = np.digitize(leanings, [0.5, 2, 3.5]) + 4 * np.arange(24)
    return pa.table({"items": _lists(np.full(rows, 24), items.ravel())})


def clicks(rows: int) -> pa.Table:
    """About 11 steps of one item each, since `prefixspan` has no sets."""
    owners, items = _planted(rows, 1000)
    return pa.table(
        {"sequence": _lists(np.bincount(owners, minlength=rows), _lists(np.ones(len(items)), items))}
    )


def _destinations(rows: int, days: int) -> pd.Series:
    """Where each aircraft flew, in order, in each period of so many days."""
    flights = pd.read_parquet(FLIGHTS).dropna(subset="tail").sort_values(["date", "hour"])
    period = pd.to_datetime(flights["date"]).dt.dayofyear // days
    return flights.groupby(["tail", period])["dest"].agg(list)[:rows]


def weekly_destinations(rows: int) -> pa.Table:
    return pa.table({"items": [list(dict.fromkeys(each)) for each in _destinations(rows, 7)]})


def weekly_routes(rows: int) -> pa.Table:
    return pa.table({"sequence": [[[place] for place in each] for each in _destinations(rows, 7)]})


def _tally(counts: Any) -> str:
    return f"{len(counts):,} patterns, {int(np.sum(counts)):,} uses"


def _found(result: Any, _: Any) -> str:
    if isinstance(result, list):
        return _tally([row.freq for row in result])
    return _tally((result.toArrow() if hasattr(result, "toArrow") else result)["freq"].to_numpy())


def mlxtend(support: float, table: pa.Table) -> Job:
    from mlxtend.frequent_patterns import fpgrowth
    from mlxtend.preprocessing import TransactionEncoder

    frame = pd.DataFrame(TransactionEncoder().fit_transform(table["items"].to_pylist()))

    def job() -> Callable[[], str]:
        found = fpgrowth(frame, support)
        return lambda: _tally((found["support"] * len(frame)).round())

    return job


def pyfim(method: str, support: float, table: pa.Table) -> Job:
    import fim

    baskets = table["items"].to_pylist()

    def job() -> Callable[[], str]:
        found = getattr(fim, method)(baskets, supp=-ceil(support * len(baskets)), report="a")
        return lambda: _tally([count for _, count in found])

    return job


def prefixspan(support: float, table: pa.Table) -> Job:
    from prefixspan import PrefixSpan

    rows = [[item for (item,) in row] for row in table["sequence"].to_pylist()]

    def job() -> Callable[[], str]:
        (miner := PrefixSpan(rows)).maxlen = 10
        found = miner.frequent(ceil(support * len(rows)))
        return lambda: _tally([count for count, _ in found])

    return job


def _sets(name: str, table: Any, rows: int, support: float, spark_rows: int = 0) -> Race:
    def make(ml: Any) -> Any:
        return lambda frame: ml.FPGrowth(minSupport=support).fit(frame).freqItemsets

    # mlxtend loops over the rows in Python for each pattern, and would take many minutes on the large races.
    peers = {"mlxtend": partial(mlxtend, support)} if rows <= 20_000 else {}
    if find_spec("fim"):  # pyfim has no wheel, so it is raced only where it has been compiled.
        peers |= {f"pyfim {method}": partial(pyfim, method, support) for method in ("fpgrowth", "eclat")}
    return Race(name, table, rows, make, peers, spark_rows, _found, spark_quality=_found)


def _sequences(name: str, table: Any, rows: int, support: float, spark_rows: int = 0) -> Race:
    def make(ml: Any) -> Any:
        return ml.PrefixSpan(minSupport=support).findFrequentSequentialPatterns

    peers = {"prefixspan": partial(prefixspan, support)}
    return Race(name, table, rows, make, peers, spark_rows, _found, spark_quality=_found)


RACES = [
    _sets("FPGrowth", purchases, 20_000, 0.02, 3_000_000),
    _sets("FPGrowth-rare", purchases, 100_000, 0.0002),
    _sets("FPGrowth-dense", answers, 25_000, 0.1),
    _sets("FPGrowth-flights-few", weekly_destinations, 10_000, 0.01),
    _sets("FPGrowth-flights", weekly_destinations, 100_000, 0.00005),
    _sequences("PrefixSpan", clicks, 30_000, 0.02, 3_000_000),
    _sequences("PrefixSpan-rare", clicks, 30_000, 0.002),
    _sequences("PrefixSpan-flights", weekly_routes, 100_000, 0.0002),
]
