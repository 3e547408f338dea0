"""The decorators with which users document their own stages, as PySpark documents its."""

import inspect
from collections.abc import Callable
from types import FunctionType
from typing import TypeVar

T = TypeVar("T")


def inherit_doc(cls: type[T]) -> type[T]:
    """Give each public method that has no docstring the one that it overrides."""
    for name, member in vars(cls).items():
        if not name.startswith("_") and isinstance(member, FunctionType | property) and not member.__doc__:
            docs = (getattr(base, name).__doc__ for base in cls.__mro__[1:] if hasattr(base, name))
            member.__doc__ = next(filter(None, docs), None)
    return cls


def since(version: str | float) -> Callable[[T], T]:
    """End a docstring with the version that added its subject."""

    def note(subject: T) -> T:
        text = inspect.cleandoc(subject.__doc__ or "")
        subject.__doc__ = f"{text}\n\n.. versionadded:: {version}".lstrip()
        return subject

    return note
