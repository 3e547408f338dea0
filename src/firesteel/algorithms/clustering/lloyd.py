"""Lloyd's iteration, with fewer passes than updates.

A pass updates the centres from all rows, and brings back those that lie near a border. The next updates
reassign only these, which still never raises the cost. Once many of them have changed sides, rows beyond them
would too, and it is time for another pass. Only a pass can find that the fit has converged.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from firesteel.algorithms.clustering.centres import Centres, Tally
from firesteel.algorithms.clustering.far_rows import cost_beyond
from firesteel.algorithms.clustering.held import Held, Rows
from firesteel.algorithms.clustering.points import Points
from firesteel.core.arrays import Array
from firesteel.core.progress import progress
from firesteel.core.threads import parallel_map

_MOST_CHANGED = 0.25  # of the rows near a border


@dataclass
class Sweep:
    """What a pass finds: the tally, the rows near a border with their labels, and on request the cost."""

    tally: Tally
    border: list[tuple[Points, Array]]
    cost: float = 0.0
    far_cost: float = 0.0

    @staticmethod
    def over(data: Rows, centres: Centres, share: float, reach: float | None = None) -> "Sweep":
        """`share` is that of the rows to take for the border. Costs need `reach`, where far rows begin."""
        return data.aggregate(partial(Sweep._of, centres, share, reach), Sweep._merge)

    @staticmethod
    def _of(centres: Centres, share: float, reach: float | None, points: Points) -> "Sweep":
        (labels, margins), border = centres.screen(points), []
        if share and len(centres) > 1:
            glance = margins[:: len(points) // 1000 | 1]
            limit = np.partition(glance, place := int(share * len(glance)))[place]
            if len(near := np.flatnonzero(margins < limit)):
                border = [(points.take(near), labels.take(near))]
        sweep = Sweep(Tally.of(points, labels, len(centres)), border)
        if reach is not None:
            distances, masses = centres.distances(points, labels), points.masses
            sweep.cost, sweep.far_cost = float(distances @ masses), cost_beyond(reach, distances, masses)
        return sweep

    def _merge(self, other: "Sweep") -> "Sweep":
        costs = self.cost + other.cost, self.far_cost + other.far_cost
        return Sweep(self.tally.merge(other.tally), self.border + other.border, *costs)


class Update(NamedTuple):
    centres: Centres
    done: int = 0  # updates
    gain: float = 0.0  # what the last one saved, as a sum of squared distances
    converged: bool = False


@dataclass(frozen=True)
class Lloyd:
    max_iter: int
    tol: float
    cosine: bool
    share: float  # of the rows, that a pass brings back

    def run(self, data: Rows, centres: Centres, sweep: Sweep | None = None) -> Update:
        """`sweep` is what the first pass finds, if that has been made."""
        last = Update(centres)
        with progress("k-means", self.max_iter) as advance:
            while last.done < self.max_iter and not last.converged:
                found, before, sweep = sweep or Sweep.over(data, last.centres, self.share), last.done, None
                last = self._update(last, found.tally)
                if found.border and not last.converged:
                    last = self._along_border(last, found)
                advance(last.done - before)
        return last

    def _update(self, last: Update, tally: Tally) -> Update:
        means, moves = tally.means(last.centres.cells, self.cosine)
        reach = 2 * self.tol if self.cosine else self.tol * self.tol  # as a squared distance
        return Update(
            Centres(means), last.done + 1, float(moves @ tally.pulls(self.cosine)), moves.max() <= reach
        )

    def _along_border(self, last: Update, found: Sweep) -> Update:
        parts, tally = [part for part, _ in found.border], found.tally
        labels = first = np.concatenate([labels for _, labels in found.border])
        border, noise = Points.join(parts), 1e-9 * tally.weights
        pieces = Held(border, len(last.centres), summaries=False).pieces
        while last.done < self.max_iter:
            before, labels = labels, np.concatenate(list(parallel_map(last.centres.nearest, pieces)))
            if np.count_nonzero(labels != first) > _MOST_CHANGED * len(labels):
                break
            changed = np.flatnonzero(labels != before)
            tally.move(border.take(changed), before[changed], labels[changed])
            tally.weights[tally.weights < noise] = 0.0  # All of its rows have left.
            if (update := self._update(last, tally)).converged:
                break
            last = update
        return last
