"""A whole fit. The side with more ids starts at random, and is solved last."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from operator import add
from typing import Protocol

from firesteel.algorithms.als.factors import Factors, is_wide
from firesteel.algorithms.als.ratings import Ratings, Rows, joined, numbered
from firesteel.algorithms.als.settings import Settings
from firesteel.algorithms.als.shards import sharded
from firesteel.algorithms.als.step import Schedule
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.memory import check_fits, memory_budget
from firesteel.core.threads import parallel_map

_RATING_BYTES = 64  # at the peak, while they are grouped


class Prepared(Protocol):
    """Ratings that are ready for any number of fits."""

    @property
    def more_users(self) -> bool: ...

    @property
    def wide(self) -> bool:
        """Whether an id of the larger side needs more than 32 bits."""

    def fit(
        self, settings: Settings, advance: Callable[[], None]
    ) -> tuple[Factors | Dataset[Factors], Factors]:
        """The larger side and the smaller. A dataset is lazy, and must be read while the ratings are held."""


@contextmanager
def prepared(data: Dataset[Ratings], rank: int) -> Iterator[Prepared]:
    """For fits up to that rank."""
    check_fits(rank * rank * 1024, f"the equations of rank {rank:,}", "Lower rank.")
    with data.persist() as kept:
        if (
            kept.remote
            or kept.aggregate(lambda block: len(block.values), add) * _RATING_BYTES > memory_budget()
        ):
            with sharded(kept, rank) as shards:
                yield shards
            return
        whole = _InMemory.of(kept.collect())
    ids = len(whole.many) + len(whole.few)
    check_fits(12 * ids * rank, f"the factors of {ids:,} users and items", "Lower rank.")
    yield whole


@dataclass(frozen=True)
class _InMemory:
    more_users: bool
    many: Array
    few: Array
    by_many: Rows
    by_few: Rows

    @staticmethod
    def of(blocks: list[Ratings]) -> "_InMemory":
        *sides, values = zip(*blocks)
        users, items = parallel_map(lambda side: numbered(joined(side)), sides)
        more_users = len(users[0]) >= len(items[0])
        (many, rows), (few, others) = (users, items) if more_users else (items, users)
        by_many = Rows.of(rows, len(many), others, joined(values))
        return _InMemory(more_users, many, few, by_many, by_many.transposed(len(few)))

    @property
    def wide(self) -> bool:
        return is_wide(self.many)

    def fit(self, settings: Settings, advance: Callable[[], None]) -> tuple[Factors, Factors]:
        of_many, of_few = parallel_map(lambda rows: Schedule.of(rows, settings), [self.by_many, self.by_few])
        many, few = settings.first_vectors(self.many, "larger"), settings.first_vectors(self.few, "smaller")
        for _ in range(settings.iterations):
            few = of_few.solve(many, settings.gram(many))
            many = of_many.solve(few, settings.gram(few))
            advance()
        return Factors(self.many, many), Factors(self.few, few)
