"""The ranking's table. A ratio is the peer's time over ours, so below 1 we are behind."""

import math
from statistics import geometric_mean
from typing import Any, NamedTuple

Record = dict[str, Any]  # a race's name, its place, and a Heat for each size

LOCAL = ("DataFrame", "pandas", "Polars", "Scorer")
_SIZE = ["Best peer, ms", *LOCAL, "Spark"]
_HEADER = [
    "Stage",
    "Mean",
    *(f"1,000 rows: {name}" for name in _SIZE),
    "Rows",
    *_SIZE,
    "Our quality",
    "The peer's",
]


class Time(NamedTuple):
    seconds: float
    stopped: bool = False


class Heat(NamedTuple):
    """One race at one size."""

    rows: int
    times: dict[str, tuple[Time, Time | None]]  # ours and the peer's, by interface
    peer: str = ""
    qualities: tuple[str, str] = ("", "")


def _rounded(value: float) -> str:
    return f"{value:,.{max(0, 1 - math.floor(math.log10(value)))}f}"


def _cell(ours: Time, theirs: Time | None) -> str:
    """Without a peer, it is our time."""
    if theirs is None or (ours[1] and theirs[1]):
        return f"{'> ' * ours[1]}{_rounded(ours[0] * 1e3)} ms"
    return f"{'> ' * theirs[1]}{'< ' * ours[1]}{_rounded(theirs[0] / ours[0])}x"


def _cells(here: Heat, spark: Heat) -> list[str]:
    best = here.times.get("DataFrame", (None, None))[1]
    peer = f"{here.peer}, {'> ' * best[1]}{_rounded(best[0] * 1e3)}" if best else ""
    times = here.times | spark.times
    return [peer, *(_cell(*times[name]) if name in times else "" for name in (*LOCAL, "Spark"))]


def _row(name: str, places: dict[str, list[Heat]]) -> tuple[float, list[str]]:
    here, spark = (places.get(place, [Heat(0, {})] * 2) for place in ("local", "spark"))
    ratios = [theirs[0] / ours[0] for heat in here + spark for ours, theirs in heat.times.values() if theirs]
    mean = geometric_mean(ratios) if ratios else math.inf
    few, many = map(_cells, here, spark)
    if many[-1] and spark[1].rows != here[1].rows:
        many[-1] += f" on {spark[1].rows:,}"
    rows = f"{here[1].rows:,}" if here[1].rows else ""
    return mean, [name, f"{_rounded(mean)}x" if ratios else "", *few, rows, *many, *here[1].qualities]


def table(records: list[Record]) -> str:
    """In order of the geometric mean of a row's ratios."""
    stages: dict[str, dict[str, list[Heat]]] = {}
    for record in records:
        stages.setdefault(record["name"], {})[record["place"]] = [Heat(*each) for each in record["sizes"]]
    rows = [cells for _, cells in sorted(_row(name, places) for name, places in stages.items())]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [_HEADER, ["---"] * len(_HEADER), *rows])
