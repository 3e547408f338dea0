"""Giving freed memory back. Arrow and the C library each keep theirs, and neither can use the other's."""

import ctypes
import sys
import threading

import pyarrow as pa

_LEAST_GROWTH = 64 << 20


class _Trimmer:
    """Pages that are given back are slow to get again, so it acts only near the budget, and after growth."""

    def __init__(self) -> None:
        self._lowest = 0  # resident bytes, since it last acted
        self._turn, self._thread = 0, threading.local()

    def __call__(self, budget: int) -> int:
        """Returns the bytes by which the process still exceeds the budget."""
        import psutil

        resident = (process := psutil.Process()).memory_info().rss
        self._lowest = min(self._lowest, resident)
        if resident > max(budget * 3 // 4, self._lowest + max(budget // 16, _LEAST_GROWTH)):
            self.now()
            self._lowest = resident = process.memory_info().rss
        return resident - budget

    def follow(self) -> None:
        """Before a worker's task. Some releases of Arrow give back only what the calling thread took."""
        if getattr(self._thread, "turn", 0) != self._turn:
            self._thread.turn = self._turn
            pa.default_memory_pool().release_unused()

    def now(self) -> None:
        self._turn += 1
        self.follow()
        if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
            trim(ctypes.c_size_t(0))


give_back = _Trimmer()
