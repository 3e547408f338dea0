"""Updates of k-means that each read other rows.

With few rows to a centre and many slots, each row holds its centre near it, and a sample gets stuck.
"""

import operator
from functools import partial

import numpy as np

from firesteel.algorithms.clustering.centres import Centres, Tally, squares
from firesteel.algorithms.clustering.points import Points
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.random import draws

Turn = list[tuple[Points, Array]]  # rows and their labels

_STARVED = 0.05  # of the mean weight of a cluster
_NEAR = 2.0  # times a row's mean cost


def in_turns(
    data: Dataset[Points], centres: Centres, turns: int, updates: int, seed: int, cosine: bool
) -> Centres:
    """Each update reads one row in `turns`."""
    for update in range(updates):
        turn = data.aggregate(partial(_turn, centres, seed, turns, update % turns), operator.add)
        if 0 < update <= updates // 2:
            _feed_starved(centres, turn)
        (points, labels), *others = turn
        tally = Tally.of(points, labels, len(centres))  # One for each block would cost more than its rows.
        for points, labels in others:
            tally.add(points, labels)
        centres = Centres(tally.means(centres.cells, cosine)[0])
    return centres


def _turn(centres: Centres, seed: int, turns: int, turn: int, points: Points) -> Turn:
    points = points.take(np.flatnonzero(draws(points.keys, seed, "turns") % np.uint64(turns) == turn))
    return [(points, centres.nearest(points))]


def _feed_starved(centres: Centres, turn: Turn) -> None:
    """In many slots, any mean is nearer to a row than another row is, so a centre of few rows gains none.

    Each such centre is given half the rows of a large cluster, unless it stands for rows that lie far off.
    """
    weights = np.sum([np.bincount(labels, points.masses, len(centres)) for points, labels in turn], axis=0)
    if not len(starved := np.flatnonzero(weights < _STARVED * weights.mean())):
        return
    points, labels = max(turn, key=lambda part: len(part[1]))
    usual = np.average(centres.distances(points, labels), weights=points.masses)
    large = np.argsort(-weights, kind="stable")
    starved = starved[squares(centres.cells[starved] - centres.cells[large[0]]) < _NEAR * usual]
    heirs, donors = np.arange(len(centres), dtype=np.int32), large[weights[large] > weights.mean()]
    heirs[donors[: len(starved)]] = starved[: len(donors)]
    for _, labels in turn:
        labels[::2] = heirs[labels[::2]]
