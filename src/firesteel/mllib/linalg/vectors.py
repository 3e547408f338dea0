"""Vectors that convert to and from those of `pyspark.ml`, and parse their own text."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from firesteel.core import vectors as ml
from firesteel.core.errors import IllegalArgumentException, shown

_LIST = r"\s*\[([^\]]*)\]\s*"
_OPERATORS = [f"__{side}{name}__" for name in ("add", "sub", "mul", "truediv", "mod") for side in ("", "r")]


class Vector(ml.Vector):
    def asML(self) -> Any:
        """The same numbers as a vector of `pyspark.ml`."""
        recipe: Any = super().__reduce__()
        return recipe[0](*recipe[1])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), super().__reduce__()[1]


class DenseVector(Vector, ml.DenseVector):
    @staticmethod
    def parse(s: str) -> "DenseVector":
        """From text such as `[1.0, 2.5]`."""
        if not (match := re.fullmatch(_LIST, s)):
            raise IllegalArgumentException(f"{shown(s)} is not a dense vector. Write it as [1.0, 2.5].")
        return DenseVector(_numbers(match[1]))


def _staying_here(method: Callable[..., ml.DenseVector]) -> Callable[..., DenseVector]:
    return lambda *arguments: DenseVector(method(*arguments).array)


for _name in ("__neg__", *_OPERATORS):
    setattr(DenseVector, _name, _staying_here(getattr(ml.DenseVector, _name)))


class SparseVector(Vector, ml.SparseVector):
    @staticmethod
    def parse(s: str) -> "SparseVector":
        """From text such as `(4, [0, 3], [1.0, 2.5])`."""
        if not (match := re.fullmatch(rf"\s*\(\s*(\d{{1,18}})\s*,{_LIST},{_LIST}\)\s*", s)):
            raise IllegalArgumentException(f"{shown(s)} is not a sparse vector. Write it as (4, [3], [2.5]).")
        return SparseVector(int(match[1]), _numbers(match[2]), _numbers(match[3]))


def _numbers(text: str) -> Any:
    return text.split(",") if text.strip() else []


class Vectors(ml.Vectors):
    @staticmethod
    def dense(*elements: Any) -> DenseVector:
        return DenseVector(ml.Vectors.dense(*elements).array)

    @staticmethod
    def sparse(size: int, *args: Any) -> SparseVector:
        return SparseVector(size, *args)

    @staticmethod
    def zeros(size: int) -> DenseVector:
        return DenseVector(np.zeros(size))

    @staticmethod
    def fromML(vec: Any) -> Vector:
        """From a vector of `pyspark.ml`, or anything else that stands for one."""
        if isinstance(vec, Vector):
            return vec
        given: Any = ml.as_vector(vec)
        if isinstance(given, ml.SparseVector):
            return SparseVector(given.size, given.indices, given.values)
        return DenseVector(given.array)

    @staticmethod
    def parse(s: str) -> Vector:
        """The inverse of `stringify`."""
        return (SparseVector if "(" in s else DenseVector).parse(s)

    @staticmethod
    def stringify(vector: Vector) -> str:
        return str(vector)
