"""How a frame's rows came from its sources. It holds names and texts, and never data."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from firesteel.core.provenance import MEMORY, UNKNOWN, Source


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class History:
    """A source, or a step after other histories. Adding a step costs the same however many there are."""

    before: tuple["History", ...] = ()
    step: Mapping[str, Any] | None = None  # None only brings several together
    source: Source | None = None

    @staticmethod
    def of(*sources: Source) -> "History":
        return History(tuple(History(source=source) for source in sources))

    def then(self, kind: str, **details: Any) -> "History":
        return History((self,), {"kind": kind, **details})

    def beside(self, others: Iterable["History"]) -> "History":
        before = tuple(dict.fromkeys([self, *others]))
        return History(before) if len(before) > 1 else self

    def in_order(self) -> Iterator["History"]:
        """Each part once, after all that came before it."""
        seen, waiting = set[History](), [(self, False)]
        while waiting:
            part, is_due = waiting.pop()
            if is_due:
                yield part
            elif part not in seen:
                seen.add(part)
                waiting += [(part, True), *((each, False) for each in reversed(part.before))]

    def sources(self) -> tuple[Source, ...]:
        return tuple(dict.fromkeys(part.source for part in self.in_order() if part.source))

    def __deepcopy__(self, memo: object) -> "History":
        return self


NOT_KNOWN, IN_MEMORY = History(source=UNKNOWN), History(source=MEMORY)
