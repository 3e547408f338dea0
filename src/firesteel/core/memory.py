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

from firesteel.core.allocators import give_back
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.spill import Spilled, SpillFile

T = TypeVar("T")

_WINDOW = 32 << 20  # bytes that are stored or read between looks at the process's memory
_LIBRARIES = 128 << 20  # by which a process may exceed the budget before blocks give way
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
    They also give way whenever the process as a whole exceeds the budget.
    """

    _open: "list[weakref.ref[BlockStore[Any]]]" = []
    _evicting = threading.Lock()

    def __init__(self, blocks: Iterable[T]) -> None:
        self.held = self._size = 0
        self._items: list[Any] = []
        self._sizes: list[int] = []
        self._files: list[SpillFile] = []
        self._is_whole = False
        self._open.append(weakref.ref(self, self._open.remove))
        room, crowded = memory_budget() // 2, False
        with ExitStack() as writing:
            for block in blocks:
                self._sizes.append(size := size_of(block))
                self._size += size
                if self._size % _WINDOW < size:
                    crowded = not self.make_room()
                others = sum(store.held for store in self._all() if store is not self)
                if not crowded and self.held + size <= room and self._free(others + self.held + size - room):
                    self.held += size
                    self._items.append(block)
                else:
                    self._files = self._files or [writing.enter_context(SpillFile())]
                    self._items.append(self._files[0].write(block))
        self._is_whole = True

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[T]:
        return self.read(range(len(self)))

    def read(self, indices: Iterable[int]) -> Iterator[T]:
        done = 0
        try:
            for index in indices:
                item = self._items[index]
                if (
                    done := done + (item.size if isinstance(item, Spilled) else self._sizes[index])
                ) > _WINDOW:
                    done = 0
                    self.make_room()
                yield item.file.read(item) if isinstance(item, Spilled) else item
        finally:
            for file in self._files:
                file.release()

    @classmethod
    def _all(cls) -> "list[BlockStore[Any]]":
        return [store for each in list(cls._open) if (store := each()) is not None]

    @classmethod
    def make_room(cls, coming: int = 0) -> bool:
        """Whether the process, once blocks have given way, keeps to the budget with `coming` more bytes."""
        stores, budget = cls._all(), memory_budget()
        if sum(store._size for store in stores) < budget // 8:  # They would have little to give.
            return True
        for store in stores:  # One store's blocks may be views of another's file.
            for file in store._files if store._is_whole else ():
                file.release()
        return cls._free(give_back(budget + _LIBRARIES - coming))

    @classmethod
    def _free(cls, wanted: int) -> bool:
        """Whether it could move so many bytes to disk."""
        if wanted > 0 and cls._evicting.acquire(blocking=False):
            try:
                for store in cls._all():
                    if wanted > 0 and store.held and store._is_whole:
                        wanted -= store._evict(max(wanted, memory_budget() // 2 // _EVICTIONS))
            finally:
                cls._evicting.release()
        return wanted <= 0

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
        if freed > _WINDOW:
            give_back.now()
        return freed
