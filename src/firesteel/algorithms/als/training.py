"""Preparing for a fit. The side with more ids starts at random, and is solved last."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import add
from typing import Protocol

from firesteel.algorithms.als.factors import Factors
from firesteel.algorithms.als.ratings import Ratings
from firesteel.algorithms.als.settings import Settings
from firesteel.algorithms.als.shards import sharded
from firesteel.algorithms.als.whole import Whole
from firesteel.core.dataset import Dataset
from firesteel.core.memory import check_fits, memory_budget

_RATING_BYTES = 64  # at the peak, while they are grouped


class Prepared(Protocol):
    """Ratings that are ready for any number of fits."""

    @property
    def more_users(self) -> bool: ...

    @property
    def wide(self) -> bool:
        """Whether an id of the larger side needs more than 32 bits."""

    def fit(
        self, settings: Settings, advance: Callable[[int], None]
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
                if not kept.remote:  # Only a cluster can leave the larger side in its shards.
                    _check_factors(shards.many + len(shards.few), rank)
                yield shards
            return
        whole = Whole.of(kept.collect())
    _check_factors(len(whole.many) + len(whole.few), rank)
    yield whole


def _check_factors(ids: int, rank: int) -> None:
    check_fits(12 * ids * rank, f"the factors of {ids:,} users and items", "Lower rank.")
