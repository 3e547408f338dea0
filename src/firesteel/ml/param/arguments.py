from collections.abc import Callable
from numbers import Integral
from typing import Any, TypeVar

from firesteel.ml.param import Param
from firesteel.ml.param.converters import Rule, TypeConverters

T = TypeVar("T")


def argument(name: str, value: Any, convert: Callable[[Any], T], valid: Rule) -> T:
    """A method's argument, checked as a parameter would be."""
    return Param(None, name, "", convert).but(valid=valid).checked(value)


def check_count(name: str, value: Any, least: int) -> None:
    def holds(given: Any) -> bool:
        return isinstance(given, Integral) and not isinstance(given, bool) and int(given) >= least

    argument(name, value, TypeConverters.identity, Rule(f"a whole number of at least {least}", holds))
