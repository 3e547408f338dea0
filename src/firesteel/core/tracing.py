"""Lets a scorer follow what an operation does to one row, by running it on stand-ins for arrays.

NumPy hands its own functions to the stand-ins. A `primitive` does the same for ours, where they reach a
kernel or Arrow, which no stand-in can enter.
"""

from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from typing import Any, Literal, TypeVar, cast

from firesteel.core.arrays import Array

F = TypeVar("F", bound=Callable[..., Any])

# While a row is traced, it gets each primitive that is called, followed by the arguments.
tracer: ContextVar[Callable[..., Any] | None] = ContextVar("tracer", default=None)


def primitive(function: F) -> F:
    """Give it a form in `serving/rows/primitives.py`."""

    @wraps(function, updated=())
    def call(*arguments: Any, **keywords: Any) -> Any:
        if (follow := tracer.get()) is None:
            return function(*arguments, **keywords)
        return follow(call, *arguments, **keywords)

    return cast(F, call)


@primitive
def take(table: Array, places: Array, mode: Literal["raise", "clip"] = "raise") -> Array:
    """The table's row at each place. NumPy would not hand its own `take` to a stand-in for the places."""
    return table.take(places, axis=0, mode=mode)
