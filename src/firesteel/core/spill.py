"""Blocks in a temporary file, which come back as views of its pages."""

import mmap
import pickle
import tempfile
from typing import Any, NamedTuple

import numpy as np

_WORTH_SHARING = 1 << 16


class SpillFile:
    """It has no name, so even a killed process leaves nothing behind. Write inside a `with`, then read."""

    def __enter__(self) -> "SpillFile":
        self._file = tempfile.TemporaryFile(prefix="firesteel-", buffering=0)
        self._end = 0
        self._last: dict[tuple[int, int], tuple[slice, Any]] = {}
        return self

    def __exit__(self, kind: Any, *_: Any) -> None:
        self._last = {}
        with self._file:
            if kind is None:
                self._map = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
                self._bytes = np.frombuffer(self._map, np.uint8)

    def write(self, block: object) -> "Spilled":
        """An array that the last block had too, such as a scaler's, is not written again."""
        buffers: list[pickle.PickleBuffer] = []
        start, last, self._last = self._end, self._last, {}
        spans = [self._append(pickle.dumps(block, protocol=5, buffer_callback=buffers.append))]
        for data in (np.frombuffer(buffer.raw(), np.uint8) for buffer in buffers):
            if len(data) < _WORTH_SHARING:
                spans.append(self._append(data))
                continue
            place = data.ctypes.data, len(data)  # No other array can get it while `_last` keeps this one.
            self._last[place] = self._last.get(place) or last.get(place) or (self._append(data), data)
            spans.append(self._last[place][0])
        return Spilled(self, np.array([(span.start, span.stop) for span in spans]), self._end - start)

    def _append(self, data: Any) -> slice:
        start = self._end + -self._end % 64
        try:
            self._file.seek(start)
            rest = memoryview(data)
            while len(rest):
                rest = rest[self._file.write(rest) :]
        except OSError as error:
            raise OSError(
                error.errno,
                f"Rows beyond FIRESTEEL_MEMORY cannot be written to {tempfile.gettempdir()}: "
                f"{error.strerror}. Make room there, or set TMPDIR to a larger disk.",
            ) from None
        self._end = start + len(data)
        return slice(start, start + len(data))

    def read(self, spilled: "Spilled") -> Any:
        pickled, *buffers = (self._bytes[start:stop] for start, stop in spilled.spans.tolist())
        return pickle.loads(pickled.data, buffers=buffers)

    def release(self) -> None:
        """Pages that were read count as this process's memory. One that is needed again comes back."""
        if hasattr(mmap, "MADV_DONTNEED"):
            self._map.madvise(mmap.MADV_DONTNEED)


class Spilled(NamedTuple):
    file: SpillFile
    spans: Any  # of the pickle, and then of each of its arrays
    size: int
