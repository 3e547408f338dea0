"""Every combination of some parameters' values, or random ones."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np

from firesteel.core.errors import IllegalArgumentException, blame, shown
from firesteel.core.memory import check_fits
from firesteel.core.random import uniform
from firesteel.ml.param import Param, ParamMap
from firesteel.ml.param.declaration import ParamTypeError


class ParamGridBuilder:
    def __init__(self) -> None:
        self._choices: dict[Param[Any], list[Any]] = {}
        self._ranges: dict[Param[Any], Callable[[float], Any]] = {}

    def addGrid(self, param: Param[Any], values: Iterable[Any]) -> Self:
        with blame("ParamGridBuilder"):
            check = _checker(param)
            if isinstance(values, str) or not isinstance(values, Iterable) or not (values := list(values)):
                raise IllegalArgumentException(f"{param.name} got {shown(values)}. Pass a list of values.")
            self._choices[param] = list(map(check, values))
        self._ranges.pop(param, None)
        return self

    def addRange(self, param: Param[Any], low: float, high: float, *, log: bool = False) -> Self:
        """Any number from `low` to `high`, for `sample`. With `log`, each power of ten is as likely."""
        with blame("ParamGridBuilder"):
            check = _checker(param)
            ends = check(low), check(high)
            numbers = all(type(end) in (int, float) and math.isfinite(end) for end in ends)
            if not (numbers and ends[0] < ends[1] and (not log or ends[0] > 0)):
                raise IllegalArgumentException(
                    f"{param.name} got the range {shown(low)} to {shown(high)}. "
                    f"Pass two finite numbers{' above 0' if log else ''}, the lower one first."
                )
        self._ranges[param] = partial(_within, *ends, log)
        self._choices.pop(param, None)
        return self

    def baseOn(self, *args: Mapping[Param[Any], Any] | tuple[Param[Any], Any]) -> Self:
        """Fix some values, given as a map or as pairs."""
        for given in args:
            for param, value in given.items() if isinstance(given, Mapping) else [given]:
                self.addGrid(param, [value])
        return self

    def sample(self, count: int, seed: int = 0) -> list[ParamMap]:
        """Random points in place of `build`'s, each parameter's spread evenly over its range or its list."""
        if not isinstance(count, Integral) or count < 1:
            with blame("ParamGridBuilder"):
                raise IllegalArgumentException(f"count is {shown(count)}. It must be a whole number above 0.")
        pickers = self._ranges | {key: partial(_among, values) for key, values in self._choices.items()}
        _check_size(count, len(pickers), "Draw fewer.")
        points: list[ParamMap] = [{} for _ in range(count)]
        keys = np.arange(count, dtype=np.uint64)
        for place, (param, pick) in enumerate(pickers.items()):
            slices = uniform(keys, seed, f"slice {place}").argsort()
            for point, share in zip(points, (slices + uniform(keys, seed, f"within {place}")) / count):
                point[param] = pick(float(share))
        return points

    def build(self) -> list[ParamMap]:
        for param in self._ranges:
            with blame("ParamGridBuilder"):
                raise IllegalArgumentException(f"{param.name} has a range. Use sample(count), not build().")
        count = math.prod(map(len, self._choices.values()))
        _check_size(count, len(self._choices), "Draw some of them with sample(count), in place of build().")
        return [dict(zip(self._choices, values)) for values in itertools.product(*self._choices.values())]


def _check_size(points: int, params: int, fix: str) -> None:
    with blame("ParamGridBuilder"):
        check_fits(points * (200 + 40 * params), f"the grid's {points:,} points", fix)  # Each is a dict.


def _checker(param: Any) -> Callable[[Any], Any]:
    if not hasattr(param, "typeConverter"):
        raise ParamTypeError(f"{shown(param)} is not a parameter. Pass one such as stage.regParam.")
    return getattr(param, "checked", param.typeConverter)


def _among(values: list[Any], share: float) -> Any:
    return values[_within(0, len(values) - 1, False, share)]


def _within(low: Any, high: Any, log: bool, share: float) -> Any:
    whole = isinstance(low, int) and isinstance(high, int)
    stop = high + whole
    value = low * (stop / low) ** share if log else low + (stop - low) * share
    return min(math.floor(value) if whole else value, high)
