"""How early the relevant items come in each row's ranked list. A row with no relevant item scores 0."""

from dataclasses import dataclass
from functools import partial
from operator import add

import numpy as np

from firesteel.algorithms.metrics.matches import HIT, Lists, Matches
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.jit import kernel


@dataclass(frozen=True)
class Ranking:
    """Means over rows, of their first `depth` places."""

    precision: float
    recall: float
    average_precision: float
    ndcg: float

    @staticmethod
    def of(data: Dataset[tuple[Lists, Lists]], depth: int) -> "Ranking":
        rows, *sums = data.aggregate(partial(_summarise, depth), add)
        return Ranking(*(each / rows for each in sums))


def _summarise(depth: int, block: tuple[Lists, Lists]) -> Array:
    matches, starts = Matches.of(*block), block[0].starts
    places = min(depth, max(np.diff(starts).max(), matches.wanted.max()))
    gains = 1 / np.log(np.arange(places) + 2.0)
    return np.array([len(starts) - 1, *_sums(starts, matches.marks, matches.wanted, depth, gains)])


@kernel
def _sums(starts: Array, marks: Array, wanted: Array, depth: int, gains: Array) -> tuple[float, ...]:
    precision = recall = average_precision = ndcg = 0.0
    best_gains, inverses = np.cumsum(gains), 1 / (np.arange(len(gains)) + 1.0)
    for row in range(len(wanted)):
        hits, precisions, gained = 0.0, 0.0, 0.0
        for place in range(min(starts[row + 1] - starts[row], depth)):
            hit = 1.0 * (marks[np.uint64(starts[row] + place)] == HIT)
            hits += hit
            precisions += hit * hits * inverses[place]
            gained += hit * gains[place]
        if wanted[row]:
            reachable = min(wanted[row], depth)
            precision += hits / depth
            recall += hits / wanted[row]
            average_precision += precisions / reachable
            ndcg += gained / best_gains[reachable - 1]
    return precision, recall, average_precision, ndcg
