"""From a vector column's metadata back to its Slots."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from firesteel.core.attributes import Attribute, Run, Slots


def parse_slots(ml_attr: Mapping[str, Any] | None, labels: Sequence[Any] | None) -> Slots:
    origins = Slots(tuple(_label_runs(labels or ())))
    size = origins.size if ml_attr is None else ml_attr["num_attrs"]
    attrs = (ml_attr or {}).get("attrs")
    found = {entry["idx"]: (entry, kind) for kind, entries in (attrs or {}).items() for entry in entries}
    listed, runs = sorted(found), list[Run]()
    for origin, span in (origins if origins.size == size and size else Slots.unnamed(size)).spans():
        inside, done = listed[bisect_left(listed, span.start) : bisect_left(listed, span.stop)], 0
        for run in _parsed_runs(found, inside, span):
            suffixes = origin.suffixes and origin.suffixes[done : done + run.size]
            runs.append(replace(run, origin=Run(origin.attribute, run.size, suffixes)) if suffixes else run)
            done += run.size
    return Slots(tuple(runs), attrs is not None, ml_attr is not None)


def _label_runs(stored: Iterable[Any]) -> Iterator[Run]:
    """The inverse of `Run.stored_labels`."""
    for is_text, together in groupby(stored, lambda label: isinstance(label, str)):
        if is_text:
            yield Run(Attribute(), len(labels := list(together)), labels)
            continue
        for each in together:
            numbers = range(each["first"], each["first"] + each["size"]) if "first" in each else None
            yield Run(
                Attribute(each.get("kind", "numeric"), source=each.get("source")), each["size"], numbers
            )


def _parsed_runs(found: Mapping[int, tuple[Any, str]], listed: list[int], span: range) -> Iterator[Run]:
    """`found` has the entry and the kind of each listed slot. The others are plain numbers."""

    def likeness(pair: tuple[int, int]) -> object:
        """Equal for neighbours that differ in nothing but their names."""
        entry, kind = found[pair[1]]
        return pair[1] - pair[0], kind, "name" in entry, {**entry, "idx": 0, "name": ""}

    done = span.start
    for _, alike in groupby(enumerate(listed), likeness):
        slots = [slot for _, slot in alike]
        if slots[0] > done:
            yield Run(Attribute(), slots[0] - done)
        shared, done = Attribute.parse(*found[slots[0]], None), slots[-1] + 1
        if len(slots) == 1 or shared.name is None:
            yield Run(shared, len(slots))
        else:
            yield Run(replace(shared, name=None), len(slots), [found[slot][0]["name"] for slot in slots])
    if done < span.stop:
        yield Run(Attribute(), span.stop - done)
