"""Arrow's strings as kernels see them: offsets into bytes, read a character or eight bytes at a time."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.jit import kernel

SLACK = 16
U = np.uint64  # An index of this type spares Numba its check for a negative one.
S: Any = np.int64  # Numba takes `int` of an unsigned number for unsigned.


class Texts(NamedTuple):
    """Text i is `data[starts[i]:starts[i + 1]]`. Kernels may touch SLACK bytes past the last one."""

    starts: Array
    data: Array

    @staticmethod
    def of(texts: pa.Array) -> "Texts":
        """A null's text is arbitrary."""
        if not len(texts):
            return Texts(np.zeros(1, np.int64), np.zeros(SLACK, np.uint8))
        texts = texts.cast(pa.large_string())
        _, offsets, stored = texts.buffers()
        starts = np.frombuffer(offsets, np.int64, len(texts) + 1, 8 * texts.offset)
        data = np.frombuffer(stored or b"", np.uint8)
        if len(data) >= starts[-1] + SLACK:
            return Texts(starts, data)
        padded = scratch(starts[-1] - starts[0] + SLACK, np.uint8)
        padded[:-SLACK] = data[starts[0] : starts[-1]]
        return Texts(starts - starts[0] if starts[0] else starts, padded)

    @staticmethod
    def room(count: int, size: int) -> "Texts":
        """For a kernel to fill with at most so many texts and bytes."""
        room = Texts(scratch(count + 2, np.int64), scratch(size + SLACK, np.uint8))
        room.starts[0] = 0
        return room

    def first(self, count: int) -> "Texts":
        return Texts(self.starts[: count + 1], self.data[: self.starts[count] + SLACK])

    @property
    def number(self) -> int:
        return len(self.starts) - 1

    @property
    def size(self) -> int:
        return int(self.starts[-1] - self.starts[0])

    def arrow(self, valid: Array | None = None) -> pa.Array:
        bits = None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
        buffers = [bits, pa.py_buffer(self.starts), pa.py_buffer(self.data)]
        return pa.Array.from_buffers(pa.large_string(), self.number, buffers)


def scratch(count: int, dtype: type) -> Array:
    """Like `np.empty`, from Arrow's pool, which reuses its pages. A fresh page costs more than filling it."""
    return np.frombuffer(pa.allocate_buffer(int(count) * np.dtype(dtype).itemsize), dtype)


@kernel
def load(data: Array, at: int) -> np.uint64:
    """Eight bytes, the first one lowest. LLVM makes this one instruction."""
    word = U(0)
    for byte in range(8):
        word |= U(data[U(at) + U(byte)]) << U(8 * byte)
    return word


@kernel
def store(data: Array, at: int, word: np.uint64) -> None:
    for byte in range(8):
        data[U(at) + U(byte)] = word >> U(8 * byte)


@kernel
def first_bytes(word: np.uint64, count: int) -> np.uint64:
    half = U(4 * min(max(count, 0), 8))  # A single shift by 64 is undefined.
    return word & ~((~U(0) << half) << half)


@kernel
def copy(data: Array, start: int, stop: int, out: Array, free: int) -> int:
    """Returns the next free place. It writes up to SLACK bytes too many, to save short texts a branch."""
    store(out, free, load(data, start))
    store(out, free + 8, load(data, start + 8))
    done = 16
    while done < stop - start:
        store(out, free + done, load(data, start + done))
        done += 8
    return free + stop - start


@kernel
def decode(data: Array, at: int) -> tuple[int, int]:
    """A code point and its size in bytes. Damaged text gives some valid code point."""
    lead = S(data[U(at)])
    if lead < 0xC0:
        return lead, 1
    point = (lead & 0x3F) << 6 | data[U(at + 1)] & 0x3F
    if lead < 0xE0:
        return point, 2
    point = point << 6 | data[U(at + 2)] & 0x3F
    if lead < 0xF0:
        return point & 0xFFFF, 3
    return min((point << 6 | data[U(at + 3)] & 0x3F) & 0x1FFFFF, 0x10FFFF), 4


@kernel
def encode(point: int, out: Array, free: int) -> int:
    """Returns the next free place."""
    if point < 0x80:
        out[U(free)] = point
        return free + 1
    more = 1 + (point >= 0x800) + (point >= 0x10000)
    out[U(free)] = (0xFF80 >> more) & 0xFF | point >> 6 * more
    for place in range(1, more + 1):
        out[U(free + place)] = 0x80 | (point >> 6 * (more - place)) & 0x3F
    return free + more + 1


@kernel
def step_back(data: Array, at: int, start: int) -> int:
    """Where the character before `at` begins."""
    at -= 1
    while at > start and data[U(at)] & 0xC0 == 0x80:
        at -= 1
    return at
