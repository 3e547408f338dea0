"""A ColumnTransformer's groups: which columns go through which stages."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa

from firesteel.core.errors import IllegalArgumentException, blame, shown, suggestion
from firesteel.core.schema import Field, is_number, is_vector
from firesteel.ml.param import TypeConverters
from firesteel.ml.pipeline import Pipeline
from firesteel.ml.pipeline.running import is_estimator

DROP, PASSTHROUGH, REMAINDER = "drop", "passthrough", "remainder"

_TYPES: dict[str, Callable[[pa.DataType], bool]] = {
    "numeric": is_number,
    "integer": pa.types.is_integer,
    "float": lambda kind: is_number(kind) and not pa.types.is_integer(kind),
    "string": pa.types.is_string,
    "boolean": pa.types.is_boolean,
    "vector": is_vector,
    "array": pa.types.is_list,
    "date": pa.types.is_date,
    "timestamp": pa.types.is_timestamp,
}
_SYNONYMS: dict[object, str] = {int: "integer", float: "float", str: "string", bool: "boolean"}
_SYNONYMS |= {"number": "numeric", "double": "float", "int": "integer", "bool": "boolean"}


@dataclass(frozen=True, init=False)
class ColumnSelector:
    """The columns that have one of the types, and a name in which the regular expression is found."""

    types: tuple[str, ...]
    pattern: str

    def __init__(self, *types: str | type, pattern: str = "") -> None:
        names = tuple(_SYNONYMS.get(t, str(t)) if isinstance(t, str | type) else str(t) for t in types)
        with blame("ColumnSelector"):
            for name in (name for name in names if name not in _TYPES):
                raise IllegalArgumentException(f"there is no type {shown(name)}. {suggestion(name, _TYPES)}")
            try:
                re.compile(TypeConverters.toString(pattern))
            except (re.error, TypeError) as error:
                raise IllegalArgumentException(f"the pattern {shown(pattern)} is invalid: {error}.") from None
        vars(self).update(types=names, pattern=pattern)

    def matches(self, field: Field) -> bool:
        typed = not self.types or any(_TYPES[name](field.type) for name in self.types)
        return typed and bool(re.search(self.pattern, field.name))


Steps = list[Any] | str  # stages in order, or DROP or PASSTHROUGH


class Group(NamedTuple):
    name: str
    steps: Steps
    columns: list[str] | ColumnSelector

    @property
    def stages(self) -> Sequence[Any]:
        return () if isinstance(self.steps, str) else self.steps

    @property
    def names(self) -> list[str]:
        return self.columns if isinstance(self.columns, list) else []


def toSteps(value: Any) -> Steps:
    """From a stage, a list or a Pipeline of them, "drop" or "passthrough"."""
    if isinstance(value, str) and value in (DROP, PASSTHROUGH):
        return value
    if isinstance(value, Pipeline):
        value = value.getStages()
    if isinstance(value, list | tuple):
        if any(isinstance(each, str) and each == DROP for each in value):
            raise TypeError("'drop' cannot be one of several stages. Pass it alone")
        return [stage for steps in map(toSteps, value) if not isinstance(steps, str) for stage in steps]
    if isinstance(value, type) or not (is_estimator(value) or hasattr(value, "transform")):
        raise TypeError(f"{shown(value)} is not a stage, a list of stages, 'drop' or 'passthrough'")
    has = getattr(value, "hasParam", lambda name: False)
    if not (any(map(has, ("inputCol", "inputCols", "featuresCol"))) and any(map(has, _OUTPUTS))):
        raise TypeError(f"{type(value).__name__} lacks inputCol or outputCol. Put it in a Pipeline instead")
    return [value]


_OUTPUTS = ("outputCol", "outputCols")


def toGroups(value: Any) -> list[Group]:
    """From tuples of a name, the stages and the columns. The name may be left out."""
    groups: dict[str, Group] = {}
    for position, given in enumerate(TypeConverters.toList(value)):
        if not isinstance(given, tuple | list) or len(given) not in (2, 3):
            raise TypeError(f"{shown(given)} is not a tuple of (name, stages, columns)")
        name = TypeConverters.toString(given[0]) if len(given) == 3 else f"group{position}"
        if name in groups or name in ("", REMAINDER):
            raise TypeError(f"a group cannot be named {shown(name)} here. Give each a name of its own")
        groups[name] = Group(name, toSteps(given[-2]), _to_columns(given[-1]))
    return list(groups.values())


def _to_columns(value: Any) -> list[str] | ColumnSelector:
    if isinstance(value, ColumnSelector | type):
        return ColumnSelector(value) if isinstance(value, type) else value
    return list(dict.fromkeys(TypeConverters.toListString([value] if isinstance(value, str) else value)))
