"""Sharing work among the points of a grid."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

T = TypeVar("T")
M = TypeVar("M")


def by_group(
    stages: Sequence[T], key: Callable[[T], Hashable], fit: Callable[[list[T]], Sequence[M]]
) -> list[M]:
    """Fit the stages of each key together. The models come in the order of the stages."""
    groups = defaultdict(list)
    for stage in stages:
        groups[key(stage)].append(stage)
    models = {id(stage): model for group in groups.values() for stage, model in zip(group, fit(group))}
    return [models[id(stage)] for stage in stages]
