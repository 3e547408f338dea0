"""What a fit is asked for, and the passes that come before any tree."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from firesteel.algorithms.examples import Examples
from firesteel.algorithms.trees.bins import Bins, find_bins
from firesteel.algorithms.trees.cells import Cells
from firesteel.algorithms.trees.rules import Rules
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.errors import IllegalArgumentException
from firesteel.core.groups import Dense, OneHot


class NoWeight(IllegalArgumentException):
    """For a caller that knows the name of the column of weights."""


@dataclass(frozen=True)
class Settings:
    impurity: str  # gini, entropy or variance
    classes: int = 0  # the least number of classes; the labels may show more
    categories: Mapping[int, int] = field(default_factory=dict)  # by slot
    trees: int = 1
    max_depth: int = 5
    max_bins: int = 32
    min_count: int = 1
    min_weight_share: float = 0.0
    min_gain: float = 0.0
    picks: Callable[[int], int] = int  # how many of so many features a node may choose from
    rate: float = 1.0
    replace: bool = False
    seed: int = 0
    histogram_bytes: int = 256 << 20
    missing: bool = False  # whether features may be NaN
    loss: str = ""  # for boosting, as are the next two: logistic, squared or absolute
    step: float = 0.1
    tolerance: float = 0.01

    def rules(self, census: "Census") -> Rules:
        classify, picks = self.impurity != "variance", int(self.picks(census.width))
        return Rules(
            classes=max(self.classes, len(census.totals), 2) if classify else 0,
            weighted=census.weighted,
            entropy=self.impurity == "entropy",
            random=bool(picks < census.width or self.replace or self.rate < 1),
            max_depth=int(self.max_depth),
            picks=picks,
            min_count=float(self.min_count),
            min_weight=self.min_weight_share * census.weight,
            min_gain=float(self.min_gain),
        )


@dataclass(frozen=True)
class Census:
    rows: int
    width: int
    entries: int  # that are stored in sparse groups
    weighted: bool
    weight: float
    totals: Array  # the weight of each class, or else the weight, sum and squares of the labels

    @staticmethod
    def of(block: Examples, classify: bool) -> "Census":
        labels, matrix = block.labels, block.features
        weights = np.ones(len(labels)) if block.weights is None else block.weights
        if classify:
            totals = np.bincount(labels.astype(np.intp), weights)
        else:
            totals = np.array([weights.sum(), (weights * labels).sum(), (weights * labels**2).sum()])
        sparse = [group for group in matrix.groups if not isinstance(group, Dense)]
        entries = sum(matrix.rows if isinstance(group, OneHot) else len(group.values) for group in sparse)
        weight = float(totals.sum() if classify else totals[0])
        return Census(matrix.rows, matrix.width, entries, bool((weights != 1).any()), weight, totals)

    def merge(self, other: "Census") -> "Census":
        size = max(len(self.totals), len(other.totals))
        totals = _padded(self.totals, size) + _padded(other.totals, size)
        entries, weighted = self.entries + other.entries, self.weighted or other.weighted
        return Census(
            self.rows + other.rows, self.width, entries, weighted, self.weight + other.weight, totals
        )

    @property
    def excess_power(self) -> int:
        """The total weight's binary exponent, if gains could overflow or vanish with its fourth power."""
        power = math.frexp(self.weight)[1]
        return power if abs(power) > 100 else 0

    def stats(self, rules: Rules) -> Array:
        """Of a node that holds every row."""
        return np.insert(_padded(self.totals, rules.stats - 1), rules.count_at, self.rows)


def reweighted(power: int, block: Examples) -> Examples:
    """With its weights times 2 to that power."""
    weights = np.ones(len(block.keys)) if block.weights is None else block.weights
    return replace(block, weights=np.ldexp(weights, power))


def _padded(values: Array, size: int) -> Array:
    return np.concatenate([values, np.zeros(size - len(values))])


def gappy_slots(data: Dataset[Examples], settings: Settings) -> Array:
    """Those that hold NaN. It takes a pass only if some may."""
    if not settings.missing:
        return np.empty(0, np.int32)
    return data.aggregate(lambda block: Cells.of(block.features).slots_where(np.isnan), np.union1d)


def survey(data: Dataset[Examples], settings: Settings, gappy: Array) -> tuple[Census, Bins]:
    """Two passes."""
    census = data.aggregate(partial(Census.of, classify=settings.impurity != "variance"), Census.merge)
    if not census.width:
        raise IllegalArgumentException("the feature vectors are empty. Give them at least one slot.")
    if not census.weight:
        raise NoWeight("every row's weight is 0.")
    classes, categories = settings.rules(census).classes, settings.categories
    return census, find_bins(data, census.rows, classes, categories, gappy, settings.max_bins, settings.seed)
