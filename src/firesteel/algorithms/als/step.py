"""Half an iteration: the best vector for each row of ratings, while the other side's vectors stay fixed."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from firesteel.algorithms.als import equations
from firesteel.algorithms.als.cells import LANES, TILE, aligned
from firesteel.algorithms.als.equations import Terms, Work
from firesteel.algorithms.als.ratings import Rows
from firesteel.algorithms.als.settings import SPAN, Settings
from firesteel.core.arrays import Array
from firesteel.core.errors import IllegalArgumentException
from firesteel.core.room import empty
from firesteel.core.threads import parallel_map

_HEALTHY = 5e-4  # A system that loses more digits than this is solved again in float64.
_SAMPLE = 16  # vectors that show the scale of the rest
_TASK_PRODUCTS = 1 << 26  # about two milliseconds


@dataclass(frozen=True)
class Schedule:
    """Rows in tasks of like lengths, the longest first. A flag marks the tasks of short rows."""

    ratings: Rows
    settings: Settings
    tasks: list[tuple[Array, bool]]

    @staticmethod
    def of(ratings: Rows, settings: Settings) -> "Schedule":
        order = np.argsort(-ratings.lengths, kind="stable")
        lengths, rank = ratings.lengths[order], settings.rank
        short = lengths <= (0 if settings.nonnegative else min(rank * 3 // 4, equations.LONG - 1))
        side = np.where(short, lengths, rank).astype(float)
        rounds = 6 if settings.nonnegative else 1
        costs = lengths * (side * rank / 2 + 200) + rounds * side**3 / 3 + 100 * rank
        tasks = np.cumsum(costs) // _TASK_PRODUCTS
        # Tasks end at whole batches, except among the rows that take all the lanes.
        batches = np.arange(len(order))
        batches = np.where(lengths >= equations.LONG, batches, batches // LANES * LANES)
        cuts = [0, *1 + np.flatnonzero((np.diff(tasks[batches]) > 0) | np.diff(short)), len(order)]
        return Schedule(ratings, settings, [(order[a:b], bool(short[a])) for a, b in pairwise(cuts)])

    def solve(self, fixed: Array, whole: Array | None) -> Array:
        """`whole` is the `gram` of all of the other side's vectors, for implicit ratings."""
        step = _Step(self.ratings, fixed, whole, self.settings, any(short for _, short in self.tasks))
        vectors = empty(len(self.ratings.starts) - 1, self.settings.rank, dtype=np.float32)

        def run(task: tuple[Array, bool]) -> None:
            vectors[task[0]] = step.solve(*task)

        list(parallel_map(run, self.tasks))
        return vectors


class _Step:
    def __init__(
        self, ratings: Rows, fixed: Array, whole: Array | None, settings: Settings, diagonal: bool
    ) -> None:
        self.ratings, self.nonnegative, self.rank = ratings, settings.nonnegative, settings.rank
        rank, self.basis = settings.rank, None
        size, width = (-(-rank // unit) * unit for unit in (TILE, LANES))
        base = np.identity(size)
        base[:rank, :rank] = 0 if whole is None else whole
        if whole is not None and diagonal:  # B is diagonal in the basis of its eigenvectors.
            spreads, basis = np.linalg.eigh(whole)
            real = spreads > 1e-12 * spreads[-1]
            self.basis, base[:rank, :rank] = (basis * real).astype(np.float32), np.diag(spreads * real)
        # Without a penalty, this picks the shortest of the vectors that fit.
        base[range(rank), range(rank)] += max(1e-12 * np.square(fixed[:_SAMPLE], dtype=float).mean(), 1e-24)
        table = self._table(fixed, width)
        self.terms = Terms(table, width, base, settings.penalty, settings.alpha, whole is not None)

    def _table(self, fixed: Array, width: int) -> Array:
        if self.basis is None and width == self.rank:
            return fixed.ravel()
        table = aligned(len(fixed) * width, np.float32).reshape(-1, width)

        def fill(start: int) -> None:
            some, part = fixed[start : start + SPAN], table[start : start + SPAN]
            part[:, self.rank :] = 0
            part[:, : self.rank] = some if self.basis is None else some @ self.basis

        list(parallel_map(fill, range(0, len(fixed), SPAN)))
        return table.ravel()

    @cached_property
    def precise(self) -> Terms:
        return self.terms._replace(table=self.terms.table.astype(np.float64))

    def solve(self, rows: Array, short: bool) -> Array:
        solved, healths = self._run(self.terms, rows, short)
        if (doubtful := healths < _HEALTHY).any():
            solved[doubtful], healths = self._run(self.precise, rows[doubtful], short)
            if healths.min() < 0:
                raise IllegalArgumentException(
                    "the factors overflowed. Divide the ratings by a large constant, or raise regParam."
                )
        return solved if self.basis is None else solved @ self.basis.T

    def _run(self, terms: Terms, rows: Array, short: bool) -> tuple[Array, Array]:
        made = empty(len(rows), self.rank, dtype=np.float32), np.empty(len(rows))
        given: Any = terms, self.ratings, rows, Work.of(terms), *made
        if self.nonnegative:
            equations.solve_bounded_rows(*given, Work.of(terms))
        else:
            (equations.solve_short_rows if short else equations.solve_rows)(*given)
        return made
