"""A digest of all that goes into a kernel's machine code, in whichever file it is written."""

import hashlib
import inspect
import sys
from collections.abc import Iterator
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np

_LIBRARIES = {"llvmlite", "numba", "numpy", "scipy", *sys.stdlib_module_names}


def stamp(kernel: Any) -> bytes:
    """It reads the code in memory, since an upgrade may have replaced the files of a running process."""
    parts = [numba.__version__, np.__version__, *_parts(kernel, (), set())]
    return hashlib.sha256(repr(parts).encode()).digest()


def _parts(value: Any, names: tuple[str, ...], seen: set[Any]) -> Iterator[Any]:
    """`names` are those that the code which refers to the value looks up."""
    if isinstance(value, tuple):
        yield getattr(value, "_fields", len(value))
        for each in value:
            yield from _parts(each, names, seen)
    elif isinstance(value, set | frozenset):
        yield sorted(map(repr, value))
    elif isinstance(value, np.ndarray):
        yield value.dtype.descr, value.shape, hashlib.sha256(value.tobytes()).digest()
    elif isinstance(value, int | float | complex | str | bytes | np.generic | np.dtype | None):
        yield type(value).__name__, value
    elif isinstance(value, ModuleType):
        if _is_ours(value.__name__) and (value, names) not in seen:
            seen.add((value, names))
            yield from _named(vars(value), names, seen)
    elif callable(value):
        yield getattr(value, "__name__", ""), getattr(value, "_fields", ())
        function = getattr(value, "py_func", None) or getattr(value, "_defn", value)
        if isinstance(function, FunctionType) and _is_ours(function.__module__) and function not in seen:
            seen.add(function)
            yield from _parts(tuple(getattr(value, "targetoptions", {}).items()), (), seen)
            yield from _function(function, seen)
            if hasattr(value, "_defn"):  # An intrinsic's module also defines types and their operators.
                yield _source(function.__module__)
                plain = [each for each in function.__globals__.values() if isinstance(each, FunctionType)]
                yield from _parts(tuple(plain), (), seen)


def _function(function: FunctionType, seen: set[Any]) -> Iterator[Any]:
    codes = list(_nested(function.__code__))
    for code in codes:
        yield code.co_code, code.co_names, code.co_varnames
        yield from _parts(code.co_consts, (), seen)
    names = tuple(dict.fromkeys(name for code in codes for name in code.co_names))
    enclosed = tuple(cell.cell_contents for cell in function.__closure__ or ())
    yield from _parts((function.__defaults__, enclosed), names, seen)
    yield from _named(function.__globals__, names, seen)


def _named(values: dict[str, Any], names: tuple[str, ...], seen: set[Any]) -> Iterator[Any]:
    return _parts(tuple(values[name] for name in names if name in values), names, seen)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield from _nested(each)


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] not in _LIBRARIES


@cache
def _source(module: str) -> bytes:
    return hashlib.sha256(inspect.getsource(sys.modules[module]).encode()).digest()
