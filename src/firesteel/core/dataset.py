"""What an algorithm may ask of the data. Threads and Spark each implement it."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, Protocol, TypeVar

B = TypeVar("B")
C = TypeVar("C")
P = TypeVar("P")
S = TypeVar("S")


class Dataset(Protocol[B]):
    """A lazy, replayable sequence of blocks, none of them empty.

    The functions given to it may run in other processes and more than once, so they must pickle, and
    must leave their blocks unchanged. One that is not `remote` can also be iterated.
    """

    @property
    def task_bytes(self) -> int:
        """How much data one task may hold at once. It does not depend on the thread count."""

    @property
    def driver_bytes(self) -> int:
        """How much data a fit of hundreds of passes may bring to the driver."""

    @property
    def remote(self) -> bool:
        """Whether every pass has a fixed cost of about 0.2 s, and its result crosses a network."""

    def map(self, function: Callable[[B], C | None]) -> "Dataset[C]":
        """Change each block, lazily. None drops the block."""

    def aggregate(self, summarise: Callable[[B], S], merge: Callable[[S, S], S]) -> S:
        """One pass. `merge` is associative, sees blocks in order, and may change its first argument.

        Raises EmptyData if there is no block.
        """

    def collect(self) -> list[B]:
        """One pass that brings every block to the driver, in order."""

    def persist(self) -> AbstractContextManager["Dataset[B]"]:
        """The same blocks, computed once and kept until the `with` ends."""

    def keep(self, level: str) -> "Dataset[B]":
        """`persist` for as long as the result is in use, at one of Spark's storage levels."""

    def regroup(
        self,
        split: Callable[[B], Iterable[tuple[int, P]]],
        combine: Callable[[int, list[P]], C],
        groups: int | None = None,
    ) -> "Dataset[C]":
        """A shuffle: one new block per key, made of the parts with that key in the order of their blocks.

        Give `groups` if the keys are in `range(groups)` and each is a task's worth. A cluster then has one
        partition for each. Otherwise keys may share a task, and a persisted result has many empty ones.
        """

    def cogroup(
        self,
        split: Callable[[B], Iterable[tuple[int, P]]],
        other: "Dataset[Any]",
        split_other: Callable[[Any], Iterable[tuple[int, P]]],
        combine: Callable[[int, list[P]], C],
        groups: int | None = None,
    ) -> "Dataset[C]":
        """`regroup` over this dataset and another, which is `remote` if and only if this one is."""

    def tasks(self, function: Callable[[P], C], items: Sequence[P]) -> "Dataset[C]":
        """Independent tasks on the same engine, one block per item. They do not read this dataset."""


@dataclass(frozen=True)
class Survey(Generic[B, S]):
    """One question about the data, kept as a value so that several can share a pass."""

    summarise: Callable[[B], S]
    merge: Callable[[S, S], S]


def aggregate_all(data: Dataset[B], surveys: Sequence[Survey[B, Any]]) -> list[Any]:
    """Answer every survey in one pass."""
    return data.aggregate(partial(_summarise_all, surveys), partial(_merge_all, surveys))


def _summarise_all(surveys: Sequence[Survey[B, Any]], block: B) -> list[Any]:
    return [survey.summarise(block) for survey in surveys]


def _merge_all(surveys: Sequence[Survey[B, Any]], left: list[Any], right: list[Any]) -> list[Any]:
    return [survey.merge(a, b) for survey, a, b in zip(surveys, left, right)]
