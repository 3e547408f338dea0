"""The Dataset protocol on this machine's threads."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from itertools import chain
from typing import Any

from firesteel.core.dataset import B, C, Dataset, P, S
from firesteel.core.errors import no_rows
from firesteel.core.memory import BlockStore, memory_budget
from firesteel.core.threads import parallel_map


class LocalDataset(Dataset[B]):
    """Blocks from `read`, each taken through all of `steps` by one thread."""

    remote = False

    def __init__(
        self, read: Callable[[], Iterable[Any]], steps: tuple[Callable[[Any], Any], ...] = ()
    ) -> None:
        self._read, self._steps = read, steps

    @property
    def task_bytes(self) -> int:
        return memory_budget() // 8

    @property
    def driver_bytes(self) -> int:
        return self.task_bytes

    def __iter__(self) -> Iterator[B]:
        blocks = parallel_map(self._run, self._read()) if self._steps else self._read()
        return (block for block in blocks if block is not None)

    def _run(self, block: Any) -> Any:
        for step in self._steps:
            if (block := step(block)) is None:
                break
        return block

    def map(self, function: Callable[[B], C | None]) -> "LocalDataset[C]":
        return LocalDataset(self._read, (*self._steps, function))

    def aggregate(self, summarise: Callable[[B], S], merge: Callable[[S, S], S]) -> S:
        summaries = (boxed[0] for boxed in self.map(lambda block: (summarise(block),)))
        for first in summaries:
            return reduce(merge, chain([first], summaries))
        raise no_rows()

    def collect(self) -> list[B]:
        return list(self)

    @contextmanager
    def persist(self) -> Iterator["LocalDataset[B]"]:
        stored = [BlockStore(self)]
        try:
            yield LocalDataset(lambda: stored[0])
        finally:
            stored.clear()

    def keep(self, level: str) -> "LocalDataset[B]":
        stored = BlockStore(self)
        return LocalDataset(lambda: stored)

    def regroup(
        self,
        split: Callable[[B], Iterable[tuple[int, P]]],
        combine: Callable[[int, list[P]], C],
        groups: int | None = None,
    ) -> "LocalDataset[C]":
        def read() -> Iterable[tuple[int, list[P]]]:
            groups: dict[int, list[P]] = {}
            for key, part in BlockStore(chain.from_iterable(self.map(lambda block: list(split(block))))):
                groups.setdefault(key, []).append(part)
            return ((key, groups.pop(key)) for key in sorted(groups))

        return LocalDataset(read, (lambda group: combine(*group),))

    def cogroup(
        self,
        split: Callable[[B], Iterable[tuple[int, P]]],
        other: Any,
        split_other: Callable[[Any], Iterable[tuple[int, P]]],
        combine: Callable[[int, list[P]], C],
        groups: int | None = None,
    ) -> "LocalDataset[C]":
        sides = self.map(lambda block: list(split(block))), other.map(lambda block: list(split_other(block)))
        return LocalDataset(lambda: chain(*sides)).regroup(iter, combine)

    def tasks(self, function: Callable[[P], C], items: Sequence[P]) -> "LocalDataset[C]":
        return LocalDataset(lambda: items, (function,))
