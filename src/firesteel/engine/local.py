"""The Dataset protocol on this machine's threads."""

import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from itertools import chain
from threading import Semaphore
from typing import Any

from firesteel.core.dataset import B, C, Dataset, P, S
from firesteel.core.errors import no_rows
from firesteel.core.memory import BlockStore, memory_budget, size_of
from firesteel.core.threads import parallel_map

_WORKING_COPIES = 3  # of its parts, that combining a group may take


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
        def read() -> Iterator[Callable[[], C]]:
            places, sizes = defaultdict[int, list[int]](list), Counter[int]()

            def noted(keyed: Iterable[tuple[int, P]]) -> Iterator[P]:
                for place, (key, part) in enumerate(keyed):
                    places[key].append(place)
                    sizes[key] += size_of(part)
                    yield part

            store = BlockStore(noted(chain.from_iterable(self.map(lambda block: list(split(block))))))
            need = _WORKING_COPIES * max(sizes.values(), default=0) + 1
            turns = Semaphore(max(memory_budget() // 2 // need, 1))

            def combined(key: int) -> C:
                with turns:  # Many threads with a large group each would exceed the budget.
                    return combine(key, list(store.read(places[key])))

            return (partial(combined, key) for key in sorted(places))

        return LocalDataset(read, (operator.call,))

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
