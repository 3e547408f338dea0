"""The stop words, and Unicode as Java 17 knows it. The files' origin is in tables/README.md."""

import json
from functools import cache
from importlib.resources import files

import numpy as np

from firesteel.core.arrays import Array

POINTS = 0x110000


@cache
def stop_words() -> dict[str, list[str]]:
    return json.loads((files(__package__) / "tables" / "stop_words.json").read_bytes())


@cache
def unicode() -> dict[str, dict[str, list[int]]]:
    """For each category, script, block and binary property, where its ranges start and stop."""
    return json.loads((files(__package__) / "tables" / "unicode.json").read_bytes())


def ranges(section: str, name: str) -> list[tuple[int, int]]:
    edges = unicode()[section][name]
    return list(zip(edges[::2], edges[1::2]))


@cache
def case_table(case: str) -> Array:
    """Each code point's "lower" or "upper" case, up to the last one that has any."""
    before, after = np.reshape(unicode()["case"][case], (-1, 2)).T
    table = np.arange(max(unicode()["case"]["upper"]) + 1, dtype=np.int32)
    table[before] = after
    return table
