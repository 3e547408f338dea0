"""Numba kernels that import and compile nothing until their first call."""

import threading
from collections.abc import Callable
from functools import partial, update_wrapper
from typing import Any, overload

import numpy as np

from firesteel.core.forks import freed_by_fork
from firesteel.core.threads import stop_if_abandoned

_lock = freed_by_fork(threading.RLock())


class Kernel:
    """A module-level function, compiled without the GIL and cached on disk. Kernels may call kernels."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        update_wrapper(self, function)
        self.py_func = function
        # Numba's inliner looks for `py_func` and `targetoptions` on whatever a kernel calls.
        self.targetoptions = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
        self._dispatcher: Any = None

    def __call__(self, *arguments: Any) -> Any:
        stop_if_abandoned()
        if _any_read_only(arguments):
            arguments = tuple(map(_one_signature, arguments))
        return (self._dispatcher or self.dispatcher())(*arguments)

    def __reduce__(self) -> str:
        return self.py_func.__qualname__

    def dispatcher(self) -> Any:
        if self._dispatcher is None:
            from firesteel.core.compiling.dispatchers import dispatcher_of

            with _lock:
                self._dispatcher = self._dispatcher or dispatcher_of(self)
        return self._dispatcher

    def entry(self, *examples: Any) -> Callable[..., Any]:
        """The compiled code itself, which is quick to call but checks nothing. Pass exactly such types."""
        return self.dispatcher().compile(tuple(map(self.dispatcher().typeof_pyval, examples)))

    @property
    def _numba_type_(self) -> Any:
        return self.dispatcher()._numba_type_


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
