"""The memory budget, and storage for blocks that spills to disk beyond it."""

import os
import re
import threading
import weakref
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar

import pyarrow as pa

from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.spill import Spilled, SpillFile

T = TypeVar("T")

_WINDOW = 32 << 20  # bytes that are read from disk before their pages are let go
_EVICTIONS = 8  # that empty a full store. Each keeps a file open.


def container_limits(root: Path = Path("/")) -> Iterator[int]:
    """The memory limits of this process's control group and of those around it, in either version."""
    groups = root / "proc/self/cgroup"
    for line in groups.read_text().splitlines() if groups.exists() else ():
        _, controllers, path = line.split(":", 2)
        if not controllers or "memory" in controllers.split(","):
            name, group = "memory.limit_in_bytes" if controllers else "memory.max", Path(path.lstrip("/"))
            for folder in (group, *group.parents):  # A container may see its own group as the top one.
                with suppress(OSError, ValueError):  # No limit is spelled "max".
                    yield int((root / "sys/fs/cgroup" / controllers / folder / name).read_text())


@cache
def _machine_memory() -> int:
    import psutil

    return min([psutil.virtual_memory().total, *container_limits()])


def memory_budget() -> int:
    """Bytes: `FIRESTEEL_MEMORY`, or else half of what the machine or container allows."""
    setting = os.environ.get("FIRESTEEL_MEMORY")
    return parse_size(setting, "FIRESTEEL_MEMORY") if setting else _machine_memory() // 2


def check_fits(size: int, what: str, fix: str) -> None:
    """Refuse to build something of `size` bytes that cannot fit. `what` names it, in the plural."""
    if size > max(budget := memory_budget(), 1 << 30):
        raise IllegalArgumentException(
            f"{what} need {size / 2**30:,.1f} GB, and FIRESTEEL_MEMORY allows {budget / 2**30:,.1f} GB. {fix}"
        )


def parse_size(text: str, setting: str) -> int:
    if not (match := re.fullmatch(r"\s*(?:0|(\d{1,30}(?:\.\d+)?)\s*([KMGT])I?B?)\s*", text.upper())):
        raise IllegalArgumentException(f"{setting} is {shown(text)}. Write a size such as 64MB or 3GB.")
    return int(float(match[1]) * 1024 ** (1 + "KMGT".index(match[2]))) if match[1] else 0


def size_of(value: Any) -> int:
    """The bytes in an array, in anything else with `nbytes`, or in a container of such things."""
    if hasattr(value, "nbytes"):
        return value.nbytes
    if isinstance(value, list | tuple):
        return sum(map(size_of, value))
    return size_of(list(vars(value).values())) if hasattr(value, "__dataclass_fields__") else 0


class BlockStore(Generic[T]):
    """Blocks kept for later passes. All stores share half the budget, and the rest goes to disk.

    A new store pushes out the older ones, since a fit reads what it has just prepared and not their source.
    """

    _open: "list[weakref.ref[BlockStore[Any]]]" = []
    _evicting = threading.Lock()

    def __init__(self, blocks: Iterable[T]) -> None:
        self.held = 0
        self._items: list[Any] = []
        self._sizes: list[int] = []
        self._files: list[SpillFile] = []
        self._is_whole = False
        self._open.append(weakref.ref(self, self._open.remove))
        room = memory_budget() // 2
        with ExitStack() as writing:
            for block in blocks:
                self._sizes.append(size := size_of(block))
                if self._finds_room(size, room):
                    self.held += size
                    self._items.append(block)
                else:
                    self._files = self._files or [writing.enter_context(SpillFile())]
                    self._items.append(self._files[0].write(block))
        self._is_whole = True

    def _finds_room(self, size: int, room: int) -> bool:
        stores = [store for each in list(self._open) if (store := each()) is not None]
        excess = size + sum(store.held for store in stores) - room
        if excess <= 0 or self.held + size > room or not self._evicting.acquire(blocking=False):
            return excess <= 0
        try:
            for store in stores:
                if excess > 0 and store.held and store._is_whole:
                    excess -= store._evict(max(excess, room // _EVICTIONS))
        finally:
            self._evicting.release()
        return excess <= 0

    def _evict(self, wanted: int) -> int:
        """Moves blocks to disk, and returns the bytes that they had."""
        moved, freed = dict[int, Spilled](), 0
        with SpillFile() as file:
            for index in range(len(self)):
                if freed < wanted and not isinstance(self._items[index], Spilled):
                    moved[index] = file.write(self._items[index])
                    freed += self._sizes[index]
        self._files.append(file)
        for index, spilled in moved.items():
            self._items[index] = spilled
        self.held -= freed
        pa.default_memory_pool().release_unused()  # What replaces them may come from another allocator.
        return freed

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[T]:
        return self.read(range(len(self)))

    def read(self, indices: Iterable[int]) -> Iterator[T]:
        mapped = 0
        try:
            for index in indices:
                if isinstance(item := self._items[index], Spilled):
                    if (mapped := mapped + item.size) > _WINDOW:
                        mapped = 0
                        self._release()
                    item = item.file.read(item)
                yield item
        finally:
            self._release()

    def _release(self) -> None:
        for file in self._files:
            file.release()
