"""Which stages would do the same, and so need only one fit."""

from collections import defaultdict
from collections.abc import Hashable
from typing import Any

from firesteel.ml.pipeline.running import is_ours

_PLUMBING = ("_paramMap", "_defaultParamMap", "_params", "_java_obj")


def alike(a: Any, b: Any) -> bool:
    """Whether two stages, or two values of a parameter, would do the same."""
    if a is b:
        return True
    if type(a) is not type(b):
        return False
    if hasattr(a, "_paramMap"):
        # Another library's stage may hold settings outside its parameters, unless they are the same objects.
        # So does a model, and two models may have one uid.
        plain = is_ours(a) and not a._is_fitted
        hidden = () if plain else (k for k in vars(a) if k not in _PLUMBING and not a.hasParam(k))
        same_state = all(_is_same(vars(a)[key], vars(b).get(key)) for key in hidden)
        return a.uid == b.uid and same_state and alike(a._paramMap, b._paramMap)
    if isinstance(a, dict):
        return a.keys() == b.keys() and all(alike(value, b[key]) for key, value in a.items())
    if isinstance(a, list | tuple):
        return len(a) == len(b) and all(map(alike, a, b))
    return (a == b) is True


def _is_same(a: Any, b: Any) -> bool:
    """A copy of a model has copies of the stages and lists in it."""
    return alike(a, b) if isinstance(a, list) or hasattr(a, "_paramMap") else a is b


class Kinds:
    """Numbers stages, or lists of them, from 0. Those that are alike get one number."""

    def __init__(self) -> None:
        self._known: dict[Hashable, list[tuple[Any, int]]] = defaultdict(list)
        self._count = 0

    def number(self, value: Any) -> int:
        similar = self._known[_gist(value)]
        for other, number in similar:
            if alike(value, other):
                return number
        similar.append((value, self._count))
        self._count += 1
        return self._count - 1


def _gist(value: Any) -> Hashable:
    """Equal for values that are alike and seldom for others, so that few pairs need comparing."""
    if hasattr(value, "_paramMap"):
        return frozenset((param.name, _gist(each)) for param, each in value._paramMap.items())
    if isinstance(value, list | tuple):
        return tuple(map(_gist, value))
    return value if isinstance(value, int | float | str) else None
