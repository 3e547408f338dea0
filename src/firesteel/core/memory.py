"""The memory budget, and storage for blocks that spills to disk beyond it."""

import mmap
import os
import pickle
import re
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import IO, Any, Generic, NamedTuple, TypeVar

import numpy as np

from firesteel.core.errors import IllegalArgumentException, shown

T = TypeVar("T")

_WINDOW = 32 << 20


@cache
def _machine_memory() -> int:
    import psutil

    container = Path("/sys/fs/cgroup/memory.max")
    limit = container.read_text().strip() if container.exists() else ""
    total = psutil.virtual_memory().total
    return min(total, int(limit)) if limit.isdecimal() else total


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
    if not (match := re.fullmatch(r"\s*(?:0|(\d+(?:\.\d+)?)\s*([KMGT])I?B?)\s*", text.upper())):
        raise IllegalArgumentException(f"{setting} is {shown(text)}. Write a size such as 64MB or 3GB.")
    return int(float(match[1]) * 1024 ** (1 + "KMGT".index(match[2]))) if match[1] else 0


def size_of(value: Any) -> int:
    """The bytes in an array, in anything else with `nbytes`, or in a container of such things."""
    if hasattr(value, "nbytes"):
        return value.nbytes
    if isinstance(value, list | tuple):
        return sum(map(size_of, value))
    return size_of(list(vars(value).values())) if hasattr(value, "__dataclass_fields__") else 0


class _Spilled(NamedTuple):
    pickled: bytes
    spans: list[tuple[int, int]]


class BlockStore(Generic[T]):
    """Blocks kept for later passes. All stores share half the budget; the rest goes to a mapped file."""

    _open: "weakref.WeakSet[BlockStore[Any]]" = weakref.WeakSet()
    held: int

    def __init__(self, blocks: Iterable[T]) -> None:
        room = memory_budget() // 2 - sum(store.held for store in list(self._open))
        self.held = 0
        self._open.add(self)
        self._items: list[Any] = []
        file: IO[bytes] | None = None
        for block in blocks:
            if self.held + (size := size_of(block)) <= room:
                self.held += size
                self._items.append(block)
            else:
                # The file has no name, so even a killed process leaves nothing behind.
                file = file or tempfile.TemporaryFile(prefix="firesteel-")  # noqa: SIM115
                self._items.append(_spill(block, file))
        if file:
            with file:
                file.write(b"\0")  # An empty file cannot be mapped.
                file.flush()
                self._file = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                self._mapped = np.frombuffer(self._file, np.uint8)

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[T]:
        released = 0
        for item in self._items:
            if isinstance(item, _Spilled):
                # Pages that were read count as this process's memory. One that is needed again comes back.
                if (
                    item.spans
                    and item.spans[0][0] - released > 2 * _WINDOW
                    and hasattr(mmap, "MADV_DONTNEED")
                ):
                    released = (item.spans[0][0] // _WINDOW - 1) * _WINDOW
                    self._file.madvise(mmap.MADV_DONTNEED, 0, released)
                yield pickle.loads(item.pickled, buffers=[self._mapped[a:b] for a, b in item.spans])
            else:
                yield item


def _spill(block: object, file: IO[bytes]) -> _Spilled:
    buffers: list[pickle.PickleBuffer] = []
    pickled = pickle.dumps(block, protocol=5, buffer_callback=buffers.append)
    spans = []
    for buffer in buffers:
        file.write(bytes(-file.tell() % 64))
        start = file.tell()
        spans.append((start, start + file.write(buffer.raw())))
    return _Spilled(pickled, spans)
