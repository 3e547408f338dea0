"""A DataFrame's names match in any letter case, so a stage's `label` takes the place of `Label`."""

from collections.abc import Sequence
from typing import Any


def with_one_spelling(frame: Any, names: Sequence[str], given: int) -> Any:
    """The first `given` of the frame's columns were there before."""
    places: dict[str, int] = {}
    kept: list[int] = []
    for index, name in enumerate(names):
        place = places.setdefault(name.lower(), len(kept))
        if index >= given and place < len(kept):
            kept[place] = index
        else:
            kept.append(index)
    if len(kept) == len(names) or frame.sparkSession.conf.get("spark.sql.caseSensitive").lower() == "true":
        return frame
    numbered = frame.toDF(*(f"_{index}" for index in range(len(names))))
    return numbered.select([f"_{index}" for index in kept]).toDF(*(names[index] for index in kept))
