"""The ranking's tables. A ratio is the peer's time over ours, so below 1 we are behind."""

import math
from collections.abc import Iterable, Sequence
from statistics import geometric_mean
from typing import Any, NamedTuple

Record = dict[str, Any]  # a race's name, its place, and a Heat for each size

LOCAL = ("DataFrame", "pandas", "Polars", "Scorer")
_INTERFACES = (*LOCAL, "Spark")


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
    if theirs is None or (ours.stopped and theirs.stopped):
        return f"{'>' * ours.stopped}{_rounded(ours.seconds * 1e3)} ms"
    return f"{'>' * theirs.stopped}{'<' * ours.stopped}{_rounded(theirs.seconds / ours.seconds)}"


class _Stage(NamedTuple):
    name: str
    here: Sequence[Heat]  # the small heat and the large one
    spark: Sequence[Heat]

    def times(self, interface: str, size: int) -> tuple[Time, Time | None] | None:
        if found := (self.here[size].times | self.spark[size].times).get(interface):
            return Time(*found[0]), found[1] and Time(*found[1])
        return None

    def ratio(self, interface: str, size: int) -> float | None:
        ours, theirs = self.times(interface, size) or (None, None)
        return theirs.seconds / ours.seconds if ours and theirs and not (ours[1] and theirs[1]) else None

    def mean(self) -> float:
        ratios = list(filter(None, (self.ratio(each, size) for each in _INTERFACES for size in (0, 1))))
        return geometric_mean(ratios) if ratios else math.inf

    def cells(self) -> list[str]:
        large, best = self.here[1], (self.times("DataFrame", 1) or (None, None))[1]
        peer = f"{large.peer}, {'>' * best.stopped}{_rounded(best.seconds * 1e3)}" if best else ""
        both = ([self.times(interface, size) for size in (0, 1)] for interface in _INTERFACES)
        ratios = [" / ".join(_cell(*times) for times in each if times) for each in both]
        return [self.name, f"{large.rows or self.spark[1].rows:,}", peer, *ratios]


def _standing(stages: Sequence[_Stage], interface: str, size: int) -> str:
    if not (ratios := list(filter(None, (stage.ratio(interface, size) for stage in stages)))):
        return ""
    return f"{sum(ratio >= 1 for ratio in ratios)} of {len(ratios)}, {_rounded(geometric_mean(ratios))}"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, ["---"] * len(header), *rows])


def page(records: list[Record]) -> str:
    """A summary, the stages in order of their mean ratio, and the qualities that differ from the peer's."""
    heats = {(each["name"], each["place"]): [Heat(*heat) for heat in each["sizes"]] for each in records}
    stages = [
        _Stage(name, *(heats.get((name, place), [Heat(0, {})] * 2) for place in ("local", "spark")))
        for name in dict.fromkeys(name for name, _ in heats)
    ]
    stages.sort(key=_Stage.mean)
    summary = (
        [title, *(_standing(stages, interface, size) for interface in _INTERFACES)]
        for size, title in enumerate(["1,000 rows", "Many rows"])
    )
    qualities = ([stage.name, *stage.here[1].qualities] for stage in stages)
    return "\n\n".join(
        [
            _table(["Races that we lead, and the mean ratio", *_INTERFACES], summary),
            _table(["Stage", "Rows", "Best peer, ms", *_INTERFACES], map(_Stage.cells, stages)),
            _table(["Stage", "Our quality", "The peer's"], (q for q in qualities if q[2] not in ("", q[1]))),
        ]
    )
