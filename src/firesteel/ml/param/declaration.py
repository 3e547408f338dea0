"""One parameter: its name, type, default, valid range and help."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.ml.param.converters import Rule, TypeConverters

T = TypeVar("T")

NO_DEFAULT: Any = object()
ADDITION = "Firesteel"  # as the `since` of a parameter or a stage that no Spark has


class ParamTypeError(IllegalArgumentException, TypeError):
    """PySpark raises TypeError for these."""


class Param(Generic[T]):
    """Declared on a class. Read from a stage, it is bound to that stage's uid, and can key a grid."""

    default: Any = NO_DEFAULT
    valid: Rule | None = None
    after_fit = False
    since: str | None = None  # the Spark release that added it, if that came after 3.5, or ADDITION
    declared = False  # by `param`, and so given a getter and a setter

    def __init__(
        self, parent: Any, name: str, doc: str, typeConverter: Callable[[Any], T] | None = None
    ) -> None:
        self.parent: str = parent.uid if parent is not None else "undefined"
        self.name, self.doc = name, doc
        self.typeConverter = typeConverter or TypeConverters.identity

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = self.name or name

    def __get__(self, stage: Any, owner: type | None = None) -> "Param[T]":
        if stage is None:
            return self
        if self.name not in stage.__dict__:
            valid = self.valid if stage._has_setters else None  # PySpark's mixins have no ranges.
            stage.__dict__[self.name] = self._with(parent=stage.uid, valid=valid)
        return stage.__dict__[self.name]

    def __set__(self, stage: Any, value: T) -> None:
        # As in PySpark, a user's own stage may put a plain attribute in a parameter's place.
        if isinstance(value, Param) or not stage._has_setters:
            stage.__dict__[self.name] = value
        else:
            stage._set(**{self.name: value})

    def __eq__(self, other: Any) -> bool:
        # By duck type, since a grid may also hold the parameters of real MLlib stages.
        return self.name == getattr(other, "name", None) and self.parent == getattr(other, "parent", None)

    def __hash__(self) -> int:
        return hash(f"{self.parent}__{self.name}")

    def __str__(self) -> str:
        return f"{self.parent}__{self.name}"

    def __repr__(self) -> str:
        return f"Param(parent={self.parent!r}, name={self.name!r}, doc={self.doc!r})"

    def __getstate__(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("parent", "name", "doc", "typeConverter", "since")}

    def __reduce__(self) -> tuple[Any, ...]:
        # A Param keys dictionaries, so it needs its name before pickle restores any state.
        return _unpickle, (self.__getstate__(),)

    def _with(self, **changes: Any) -> "Param[T]":
        return _unpickle({**vars(self), **changes})

    def but(self, *, default: Any = NO_DEFAULT, valid: Rule | None = None, doc: str = "") -> "Param[T]":
        """An inherited parameter with another default, range or help."""
        default = self.default if default is NO_DEFAULT else default
        return self._with(default=default, valid=valid or self.valid, doc=doc or self.doc)

    def checked(self, value: Any) -> T:
        try:
            value = self.typeConverter(value)
        except TypeError as error:
            raise ParamTypeError(f"cannot set {self.name}: {error}.") from None
        if self.declared and self.name != "seed" and type(value) is int and not -(2**63) <= value < 2**63:
            raise IllegalArgumentException(f"{self.name} needs more than 64 bits. Use a smaller number.")
        if self.valid and not self.valid.holds(value):
            raise IllegalArgumentException(f"{self.name} is {shown(value)}. It must be {self.valid.wording}.")
        return value


def _unpickle(state: dict[str, Any]) -> Param[Any]:
    made: Param[Any] = Param.__new__(Param)
    made.__dict__ = state
    return made


def param(
    convert: Callable[[Any], T],
    doc: str,
    *,
    default: Any = NO_DEFAULT,
    valid: Rule | None = None,
    after_fit: bool = False,
    since: str | None = None,
) -> Param[T]:
    """Declare `name: Param[T] = param(...)` on a class.

    A callable default is given the stage's uid. A fitted model has a setter only where `after_fit`
    says that the value still matters.
    """
    declared = Param(None, "", doc, convert)
    return declared._with(default=default, valid=valid, after_fit=after_fit, since=since, declared=True)
