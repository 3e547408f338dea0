"""Numba kernels that import and compile nothing until their first call."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial, update_wrapper
from glob import glob
from typing import Any, overload

import numpy as np

_lock = threading.RLock()


class Kernel:
    """A module-level function, compiled without the GIL and cached on disk. Kernels may call kernels."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        update_wrapper(self, function)
        self.py_func = function
        # Numba's inliner looks for `py_func` and `targetoptions` on whatever a kernel calls.
        self.targetoptions = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
        self._dispatcher: Any = None

    def __call__(self, *arguments: Any) -> Any:
        if _any_read_only(arguments):
            arguments = tuple(map(_one_signature, arguments))
        return (self._dispatcher or self.dispatcher())(*arguments)

    def __reduce__(self) -> str:
        return self.py_func.__qualname__

    def dispatcher(self) -> Any:
        scratch = _container_cache()
        import numba

        with _lock:
            if self._dispatcher is None:
                try:
                    self._dispatcher = numba.njit(cache=True, **self.targetoptions)(self.py_func)
                    if scratch and hasattr(self._dispatcher, "stats"):
                        source = os.path.dirname(self.py_func.__code__.co_filename)
                        _link_compiled(os.path.join(source, "__pycache__"), self._dispatcher.stats.cache_path)
                except RuntimeError:  # Neither the install nor the user's cache folder can be written.
                    self._dispatcher = numba.njit(**self.targetoptions)(self.py_func)
        return self._dispatcher

    def entry(self, *examples: Any) -> Callable[..., Any]:
        """The compiled code itself, which is quick to call but checks nothing. Pass exactly such types."""
        return self.dispatcher().compile(tuple(map(self.dispatcher().typeof_pyval, examples)))

    @property
    def _numba_type_(self) -> Any:
        return self.dispatcher()._numba_type_


@cache
def _container_cache() -> str | None:
    """YARN's containers have read-only code and no home, so each Python worker would compile anew."""
    if "CONTAINER_ID" in os.environ and (folders := os.environ.get("LOCAL_DIRS")):
        return os.environ.setdefault(
            "NUMBA_CACHE_DIR", os.path.join(folders.split(",")[0], "firesteel-kernels")
        )
    return None


@cache
def _link_compiled(installed: str, writable: str) -> None:
    """Numba reads only a cache that it can write. It replaces a stale link, and never writes through one."""
    for name in glob("*.nb[ci]", root_dir=installed):
        with suppress(OSError):
            os.symlink(os.path.abspath(os.path.join(installed, name)), os.path.join(writable, name))


@overload
def kernel(function: Callable[..., Any], /) -> Kernel: ...
@overload
def kernel(**options: Any) -> Callable[[Callable[..., Any]], Kernel]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Use as `@kernel`, or with Numba's options as `@kernel(fastmath=True)`."""
    return Kernel(function, **options) if function else partial(Kernel, **options)


class _WritableView:
    def __init__(self, array: np.ndarray) -> None:
        self.owner = array
        interface = array.__array_interface__
        self.__array_interface__ = {**interface, "data": (interface["data"][0], False)}


def _any_read_only(values: tuple[Any, ...]) -> bool:
    for value in values:
        if type(value) is np.ndarray:
            if not value.flags.writeable:
                return True
        elif isinstance(value, tuple) and _any_read_only(value):
            return True
    return False


def _one_signature(value: Any) -> Any:
    """Arrow's arrays are read-only, a type for which Numba would compile every kernel a second time."""
    if type(value) is np.ndarray:
        return value if value.flags.writeable else np.asarray(_WritableView(value))
    if hasattr(value, "_make"):
        return value._make(map(_one_signature, value))
    return value
