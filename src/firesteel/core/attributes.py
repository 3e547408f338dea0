"""What a column's numbers mean: Spark's `ml_attr` metadata, held compactly, plus readable names."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, chain, groupby
from typing import Any

from firesteel.core.long_json import Alike

OWN_KEY = "firesteel"
_LONG_RANGE = 1000  # Numbered names beyond this many are stored as their pattern.
_MOST_SPELLED = 100_000  # More `Names` than this take too long to spell, and stay out of a column's metadata.


_Listed = Callable[[Iterable[Iterable[Any]]], Any]  # makes one list of several parts


def _joined(parts: Iterable[Iterable[Any]]) -> list[Any]:
    return list(chain.from_iterable(parts))


@dataclass(frozen=True, eq=False)
class Names(Sequence[Any]):
    """Names that are spelled only when someone asks for them."""

    size: int
    spell: Callable[[int], str]

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: Any) -> Any:
        places = range(self.size)[index]
        return self.spell(places) if isinstance(places, int) else list(map(self.spell, places))


@dataclass(frozen=True)
class Attribute:
    """One number: a numeric column, or a slot of a vector."""

    kind: str = "numeric"  # or "nominal" or "binary"
    name: str | None = None
    values: Sequence[str] | None = None
    count: int | None = None  # of categories, where their names are unknown
    source: str | None = None  # the user's own column that it came from
    extra: Mapping[str, Any] = field(default_factory=dict)

    @property
    def categories(self) -> int | None:
        if self.kind == "binary":
            return 2
        return self.count if self.values is None else len(self.values)

    def entry(self) -> dict[str, Any]:
        values = None if self.values is None else list(self.values)
        entry = {"vals": values, "num_vals": self.count, "name": self.name, **self.extra}
        return {key: value for key, value in entry.items() if value is not None}

    def metadata(self) -> dict[str, Any]:
        kind = {} if self.kind == "numeric" else {"type": self.kind}
        return {"ml_attr": self.entry() | kind} | ({OWN_KEY: {"source": self.source}} if self.source else {})

    @staticmethod
    def parse(entry: Mapping[str, Any], kind: str, source: str | None) -> "Attribute":
        extra = {k: v for k, v in entry.items() if k not in ("type", "name", "vals", "num_vals", "idx")}
        return Attribute(kind, entry.get("name"), entry.get("vals"), entry.get("num_vals"), source, extra)


@dataclass(frozen=True)
class Run:
    """Neighbouring slots that differ only in the end of their names, such as one one-hot column."""

    attribute: Attribute
    size: int = 1
    suffixes: Sequence[object] | None = None
    origin: "Run | None" = None  # the same slots under the names that people know

    def name(self, index: int) -> str | None:
        """The name in `ml_attr`."""
        return self.attribute.name if self.suffixes is None else f"{self._prefix}{self.suffixes[index]}"

    def label(self, index: int) -> str | None:
        """The name for people, such as `carrier=UA`."""
        if self.origin:
            return self.origin.label(index)
        if self.suffixes is None:
            return self.attribute.source or self.attribute.name
        return str(self.suffixes[index]).join(self._around_label)

    def stored_labels(self) -> Iterable[Any]:
        """The labels as metadata holds them: as text, or as one pattern for a long run."""
        if self.origin:
            return self.origin.stored_labels()
        known, suffixes = self.attribute, self.suffixes
        if suffixes is None:
            return [{"size": self.size}] if self.size > _LONG_RANGE else [self.label(0) or ""] * self.size
        if isinstance(suffixes, range) and known.source and self.size > _LONG_RANGE:
            return [{"source": known.source, "kind": known.kind, "first": suffixes.start, "size": self.size}]
        if isinstance(suffixes, Names) and self.size > _MOST_SPELLED:
            return [{"size": self.size}]
        before, after = self._around_label
        return Alike(lambda _, suffix: f"{before}{suffix}{after}", range(self.size), suffixes)

    @property
    def _prefix(self) -> str:
        return f"{self.attribute.name}_" if self.attribute.name else ""

    @property
    def _around_label(self) -> tuple[str, str]:
        if not (source := self.attribute.source):
            return self._prefix, ""
        return (f"{source}=", "") if self.attribute.kind == "binary" else (f"{source}[", "]")

    def take(self, indices: Sequence[int]) -> "Run":
        suffixes = None if self.suffixes is None else [self.suffixes[index] for index in indices]
        return Run(self.attribute, len(indices), suffixes, self.origin and self.origin.take(indices))


@dataclass(frozen=True)
class Slots:
    """The slots of a vector column.

    Unless `published`, Spark's metadata gives their count alone. Unless `counted`, it lacks that too.
    """

    runs: tuple[Run, ...]
    published: bool = True
    counted: bool = True

    @staticmethod
    def unnamed(size: int) -> "Slots":
        return Slots((Run(Attribute(), size),), published=False)

    @staticmethod
    def called(labels: Sequence[str]) -> "Slots":
        """Slots with readable names, of which Spark knows the count. `labels` may be `Names`."""
        return Slots((Run(Attribute(), len(labels), origin=Run(Attribute(), len(labels), labels)),), False)

    @cached_property
    def _starts(self) -> list[int]:
        return list(accumulate((run.size for run in self.runs), initial=0))

    @property
    def size(self) -> int:
        return self._starts[-1]

    def spans(self) -> Iterator[tuple[Run, range]]:
        """Each run, with the slots that it covers."""
        return ((run, range(start, start + run.size)) for run, start in zip(self.runs, self._starts))

    def _owner(self, slot: int) -> int:
        return bisect_right(self._starts, slot) - 1

    def name(self, slot: int) -> str | None:
        """The name in `ml_attr`."""
        owner = self._owner(slot)
        return self.runs[owner].name(slot - self._starts[owner]) if self.published else None

    def label(self, slot: int) -> str | None:
        owner = self._owner(slot)
        return self.runs[owner].label(slot - self._starts[owner]) if slot < self.size else None

    def labelled(self, column: str) -> "Slots":
        """With a readable name for every slot: at worst the column's and a position, such as `v[2]`."""

        def known(run: Run, positions: range) -> Run:
            if run.attribute.source or run.origin:
                return run
            named = run.attribute.name or run.suffixes is not None
            return replace(run, origin=run if named else Run(Attribute(source=column), run.size, positions))

        return replace(self, runs=tuple(known(*span) for span in self.spans()))

    def unpublished(self) -> "Slots":
        """For a stage that changes the numbers and keeps their places, as a scaler does."""
        return Slots(self.runs, published=False)

    def select(self, slots: Iterable[int]) -> "Slots":
        """These slots, in this order."""
        runs = (
            self.runs[owner].take([slot - self._starts[owner] for slot in together])
            for owner, together in groupby(map(int, slots), self._owner)
        )
        return Slots(tuple(runs), self.published)

    def categories(self) -> dict[int, int]:
        """The number of categories in each categorical slot."""
        found = dict[int, int]()
        for run, positions in self.spans() if self.published else ():
            if run.attribute.kind != "numeric" and (count := run.attribute.categories):
                found.update(dict.fromkeys(positions, count))
        return found

    def metadata(self, listed: _Listed = _joined) -> dict[str, Any]:
        """`listed` makes each of the lists that have an item for every slot."""
        metadata: dict[str, Any] = {}
        if self.counted:
            attrs = {"attrs": {k: listed(v) for k, v in self._attrs().items()}} if self.published else {}
            metadata["ml_attr"] = attrs | {"num_attrs": self.size}
        if any(run.attribute.source or run.origin for run in self.runs):
            metadata[OWN_KEY] = {"slots": listed(map(Run.stored_labels, self.runs))}
        return metadata

    def _attrs(self) -> dict[str, list[Iterable[dict[str, Any]]]]:
        attrs: dict[str, list[Iterable[dict[str, Any]]]] = {}
        for run, positions in self.spans():
            kind, shared = run.attribute.kind, run.attribute.entry()
            if run.size and (run.suffixes is not None or shared or kind != "numeric"):
                attrs.setdefault(kind, []).append(_entries(run, positions, shared))
        return attrs


def _entries(run: Run, positions: range, shared: Mapping[str, Any]) -> Iterable[dict[str, Any]]:
    if run.suffixes is None:
        return ({"idx": slot, **shared} for slot in positions)
    prefix = run._prefix
    return Alike(
        lambda slot, suffix: {"idx": slot, **shared, "name": f"{prefix}{suffix}"}, positions, run.suffixes
    )
