"""Every generated table has two forms: the one that the stages were tuned on, and one for the ranking."""

from typing import TypeVar

import numpy as np

Size = TypeVar("Size")

untuned = False  # The ranking sets this before it imports the races.


def generator(seed: int = 0) -> np.random.Generator:
    return np.random.default_rng(seed + 7919 * untuned)


def either(usual: Size, other: Size) -> Size:
    return other if untuned else usual
