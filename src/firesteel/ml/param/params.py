"""Anything that has parameters. Constructors, getters and setters derive from the declarations."""

import copy
import inspect
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeAlias, TypeVar, dataclass_transform

from firesteel.core.errors import IllegalArgumentException, blame, shown, suggestion
from firesteel.ml.param.declaration import NO_DEFAULT, Param, ParamTypeError
from firesteel.ml.param.uids import new_uid

T = TypeVar("T")
ParamMap: TypeAlias = dict[Param[Any], Any]


class UnsetParam(IllegalArgumentException, KeyError):
    """PySpark raises KeyError for this."""


class Identifiable:
    def __init__(self) -> None:
        self.uid = new_uid(type(self).__name__)

    def __repr__(self) -> str:
        return self.uid


@dataclass_transform(kw_only_default=True, eq_default=False)
class Params(Identifiable):
    _declared: ClassVar[dict[str, Param[Any]]] = {}
    _has_setters: ClassVar[bool] = False  # True for our stages, and False for a user's own
    _is_fitted: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        members = {name: value for base in reversed(cls.__mro__) for name, value in vars(base).items()}
        for name, value in members.items():
            if type(value).__module__ == "pyspark.ml.param" and hasattr(value, "typeConverter"):
                # On real Spark, a user's subclass of our stage declares its parameters with Spark's class.
                members[name] = Param(None, value.name, value.doc, value.typeConverter)
                setattr(cls, name, members[name])
        cls._declared = {name: value for name, value in members.items() if isinstance(value, Param)}
        derived = {name: each for name, each in cls._declared.items() if each.declared}
        for name, each in derived.items():
            title = name[0].upper() + name[1:]
            if f"get{title}" not in members:
                setattr(cls, f"get{title}", _getter(each))
            if cls._has_setters and f"set{title}" not in members and (each.after_fit or not cls._is_fitted):
                setattr(cls, f"set{title}", _setter(each))
        cls.__signature__ = _signature(derived) if cls.__init__ is Params.__init__ else None  # type: ignore[attr-defined]

    def __init__(self, **values: Any) -> None:
        super().__init__()
        # A default output column is named after the uid, so it should differ with the input.
        if isinstance(columns := values.get("inputCol", values.get("inputCols")), str | list):
            self.uid = new_uid(type(self).__name__, columns)
        self._paramMap: ParamMap = {}
        self._defaultParamMap: ParamMap = {
            getattr(self, name): each.default(self.uid) if callable(each.default) else each.default
            for name, each in self._declared.items()
            if each.default is not NO_DEFAULT
        }
        self._set(**values)

    if TYPE_CHECKING:  # The derived getters and setters.

        def __getattr__(self, name: str) -> Any: ...

    @staticmethod
    def _dummy() -> None:
        """The parent of a Param that is declared on a class."""

    @property
    def params(self) -> list[Param[Any]]:
        return [getattr(self, name) for name in sorted(self._param_names())]

    def _param_names(self) -> set[str]:
        return {name for name, value in {**self._declared, **vars(self)}.items() if isinstance(value, Param)}

    def hasParam(self, paramName: str) -> bool:
        return isinstance(vars(self).get(paramName, self._declared.get(paramName)), Param)

    def getParam(self, paramName: str) -> Param[Any]:
        if not self.hasParam(paramName):
            with blame(type(self).__name__):
                known = sorted(self._param_names())
                raise ParamTypeError(
                    f"there is no parameter {shown(paramName)}. {suggestion(paramName, known)}"
                )
        return getattr(self, paramName)

    def _resolveParam(self, param: Param[T] | str) -> Param[T]:
        if isinstance(param, str):
            return self.getParam(param)
        if param.parent != self.uid:
            raise IllegalArgumentException(f"the parameter {param} does not belong to {self.uid}.")
        return self.getParam(param.name)

    def isSet(self, param: Param[Any] | str) -> bool:
        return self._resolveParam(param) in self._paramMap

    def hasDefault(self, param: Param[Any] | str) -> bool:
        return self._resolveParam(param) in self._defaultParamMap

    def isDefined(self, param: Param[Any] | str) -> bool:
        return self.isSet(param) or self.hasDefault(param)

    def getOrDefault(self, param: Param[T] | str) -> T:
        param = self._resolveParam(param)
        for values in (self._paramMap, self._defaultParamMap):
            if param in values:
                return values[param]
        with blame(type(self).__name__):
            raise UnsetParam(f"{param.name} is not set. Pass {param.name}=... when you create the stage.")

    def _optional(self, param: Param[T]) -> T | None:
        """The value, or None if there is none or it is the empty name."""
        value: Any = self._paramMap.get(param, self._defaultParamMap.get(param))
        return None if isinstance(value, str) and not value else value

    def set(self, param: Param[Any], value: Any) -> None:
        self._set(**{self._resolveParam(param).name: value})

    def clear(self, param: Param[Any]) -> None:
        self._paramMap.pop(self._resolveParam(param), None)

    def _set(self, **values: Any) -> Self:
        return self._store(self._paramMap, values)

    def _setDefault(self, **values: Any) -> Self:
        return self._store(self._defaultParamMap, values)

    def _has_own_fit(self) -> bool:
        """A user's subclass may give further values a meaning, so its ranges wait until we fit."""
        return False

    def _store(self, into: ParamMap, values: Mapping[str, Any]) -> Self:
        with blame(type(self).__name__):
            for name, value in values.items():
                bound = self.getParam(name)
                # A bound Param loses its range in a pickle, so our stages ask their declaration.
                rules = self._declared.get(name, bound) if self._has_setters else bound
                if self._has_own_fit():
                    rules = rules._with(valid=None)
                if value is None and self._has_setters and rules.declared and into is self._paramMap:
                    into.pop(bound, None)  # A user's own stage keeps None as a value, as in PySpark.
                else:
                    into[bound] = None if value is None else rules.checked(value)
        return self

    def explainParam(self, param: Param[Any] | str) -> str:
        param = self._resolveParam(param)
        maps = (("default", self._defaultParamMap), ("current", self._paramMap))
        state = ", ".join(f"{word}: {values[param]}" for word, values in maps if param in values)
        valid = f" It must be {param.valid.wording}." if param.valid else ""
        return f"{param.name}: {param.doc}{valid} ({state or 'undefined'})"

    def explainParams(self) -> str:
        return "\n".join(map(self.explainParam, self.params))

    def extractParamMap(self, extra: ParamMap | None = None) -> ParamMap:
        return {**self._defaultParamMap, **self._paramMap, **(extra or {})}

    def copy(self, extra: ParamMap | None = None) -> Self:
        """A stage with the same uid, plus those values in `extra` that are its own."""
        twin = copy.copy(self)
        twin._paramMap, twin._defaultParamMap = dict(self._paramMap), dict(self._defaultParamMap)
        return twin._set(**self._own_values(extra))

    def _own_values(self, extra: ParamMap | None) -> dict[str, Any]:
        for key in extra or ():
            if not hasattr(key, "parent"):
                raise ParamTypeError(f"a parameter map has the key {shown(key)}. Use stage.{key} instead.")
        return {key.name: value for key, value in (extra or {}).items() if key.parent == self.uid}

    def _copyValues(self, to: Any, extra: ParamMap | None = None) -> Any:
        """Give `to` the values of the parameters that it has too."""
        for name, values in (("_defaultParamMap", self._defaultParamMap), ("_paramMap", self._paramMap)):
            getattr(to, name).update(
                {getattr(to, p.name): v for p, v in values.items() if to.hasParam(p.name)}
            )
        return to._set(**{name: v for name, v in self._own_values(extra).items() if to.hasParam(name)})

    def _resetUid(self, newUid: str) -> Self:
        self.uid = str(newUid)
        for name, value in list(vars(self).items()):
            if isinstance(value, Param):
                vars(self)[name] = value._with(parent=self.uid)
        self._paramMap, self._defaultParamMap = (
            {getattr(self, p.name): value for p, value in values.items() if self.hasParam(p.name)}
            for values in (self._paramMap, self._defaultParamMap)
        )
        return self


def _getter(declared: Param[T]) -> Callable[[Params], T]:
    def get(self: Params) -> T:
        return self.getOrDefault(declared.name)

    get.__doc__ = declared.doc
    return get


def _setter(declared: Param[T]) -> Callable[[Params, T], Params]:
    def set(self: Params, value: T) -> Params:
        return self._set(**{declared.name: value})

    set.__doc__ = declared.doc
    return set


def _signature(declared: Mapping[str, Param[Any]]) -> inspect.Signature:
    defaults = {
        n: None if p.default is NO_DEFAULT or callable(p.default) else p.default for n, p in declared.items()
    }
    keyword = inspect.Parameter.KEYWORD_ONLY
    return inspect.Signature([inspect.Parameter(name, keyword, default=v) for name, v in defaults.items()])
