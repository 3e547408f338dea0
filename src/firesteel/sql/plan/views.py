"""Where the name of a table leads. Every look-up, from SQL text or from the session, comes here."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from firesteel.core.errors import AnalysisException, shown, suggestion
from firesteel.sql.catalogs.names import current
from firesteel.sql.catalogs.names import name_parts as name_parts

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame

GLOBAL = "global_temp"  # the database of global views


class Views:
    def __init__(self) -> None:
        self._frames: dict[tuple[str, ...], tuple[str, DataFrame]] = {}
        # Of views that SQL made: how to make each again, and the frames of the views that it read.
        self._recipes: dict[tuple[str, ...], tuple[Callable[[], DataFrame], dict[str, DataFrame | None]]] = {}

    @staticmethod
    def _key(name: str) -> tuple[str, ...]:
        return tuple(name_parts(name.strip().lower()))

    def __contains__(self, name: str) -> bool:
        return self._key(name) in self._frames

    def add(self, name: str, frame: Any, *, replace: bool, is_global: bool = False) -> None:
        if len(parts := name_parts(name.strip())) > 1:
            raise AnalysisException(f"the name of a temporary view cannot hold a dot, as {shown(name)} does.")
        name = f"{GLOBAL}.{name.strip()}" if is_global else name
        if name in self and not replace:
            raise AnalysisException(f"the view {shown(name)} exists. Use createOrReplaceTempView.")
        self._frames[self._key(name)] = parts[0], frame
        self._recipes.pop(self._key(name), None)

    def follow(self, name: str, make: Callable[[], "DataFrame"], reads: Iterable[str]) -> None:
        """The view will be made again if one that it reads is replaced, or each time if it reads a table."""
        key = self._key(name)
        has_table = any(each.table for each in self._frames[key][1]._relation.sources())
        reads = [other for other in reads if has_table or other in self]
        if all(key not in self._sources(other) for other in reads):  # Or else it would read itself.
            self._recipes[key] = make, {each: self.frame(each) if each in self else None for each in reads}

    def _sources(self, name: str) -> set[tuple[str, ...]]:
        _, read = self._recipes.get(self._key(name), (None, {}))
        return {self._key(name)}.union(*map(self._sources, read))

    def frame(self, name: str) -> "DataFrame":
        """The very frame that was added."""
        if name not in self:
            known = [".".join(key) for key in self._frames]
            fix = suggestion(name, known) if known else "Make one with createOrReplaceTempView."
            raise AnalysisException(f"there is no view {shown(name)}. {fix}")
        key = self._key(name)
        make, read = self._recipes.get(key, (None, {}))
        changes = (
            not self._frames[key][1].is_cached if frame is None else self.frame(other) is not frame
            for other, frame in read.items()
        )
        if make and any(changes):
            self._frames[key] = self._frames[key][0], make()
            self.follow(name, make, read)
        return self._frames[key][1]

    def view_or_table(self, name: str, options: Mapping[str, str] | None = None) -> "DataFrame":
        """A view hides a stored table of its name. The options are those of a read."""
        from firesteel.sql.catalogs import lookup, travel
        from firesteel.sql.dataframe import DataFrame

        if name in self:
            if asked := [key for key in travel.TRAVEL_OPTIONS if key in (options or {})]:
                raise AnalysisException(
                    f"{shown(name)} is a view, so it has no past for {asked[0]} to choose."
                )
            return self.frame(name)
        is_bare = len(key := self._key(name)) == 1
        if key[0] == GLOBAL or (is_bare and not lookup.may_hold_tables(current.catalog)):
            return self.frame(name)
        try:
            return DataFrame(lookup.read_table(name, options or {}))
        except lookup.MissingTable as error:
            if is_bare and self._frames:
                error.args = (f"{error} Nor is there such a view. {suggestion(name, self.names())}",)
            raise

    def find(self, name: str, options: Mapping[str, str] | None = None) -> "DataFrame":
        return self.view_or_table(name, options).alias(self._key(name)[-1])

    def drop(self, name: str) -> bool:
        self._recipes.pop(self._key(name), None)
        return self._frames.pop(self._key(name), None) is not None

    def names(self, is_global: bool = False) -> list[str]:
        return sorted(name for key, (name, _) in self._frames.items() if (len(key) > 1) == is_global)

    def frames(self) -> list["DataFrame"]:
        return [frame for _, frame in self._frames.values()]

    def clear(self) -> None:
        current.use(None)
        self._frames.clear()
        self._recipes.clear()


views = Views()
