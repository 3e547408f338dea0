"""A source that DuckDB computes from all the rows of some relations."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, repeat

import numpy as np
import pyarrow as pa

from firesteel.core.block import MAX_ROWS, Block
from firesteel.core.schema import Field
from firesteel.sql.expressions.terms import LONG, Term, derive
from firesteel.sql.plan.fusion.scans import KEY, POSITION, Fusible, Select
from firesteel.sql.plan.fusion.statement import Statement, attempt
from firesteel.sql.plan.fusion.steps import InSql, listed, name_of
from firesteel.sql.plan.relation import Output, Relation
from firesteel.sql.plan.sources import numbered, recut

_BY_POSITION = re.compile(r"(\w+\.)?position")
_MOST_PLACES = 6  # Past this many, a wider sort costs more than a second one.


@dataclass(frozen=True, eq=False)
class Query(Fusible):
    """See `queries.over`."""

    tables: Mapping[str, Relation]
    clauses: str
    order: Sequence[str]
    doing: str
    used: Sequence[Term]
    made: Mapping[str, Term]
    keys_from: str | None = None
    streams: str | None = None
    serial: bool = False
    is_product: bool = False
    shared: str | None = None
    limit: int | None = None

    is_query = True

    def first(self, rows: int) -> "Query":
        return replace(self, limit=rows if self.limit is None else min(rows, self.limit))

    def __call__(self, slots: Sequence[str]) -> Iterator[Block]:
        fields = [*map(self._field, slots), *([KEY] if self.keys_from else [])]

        def batches(statement: Statement) -> Iterator[pa.RecordBatch]:
            with statement.running(self.select(statement, fields, True).sql) as (connection, sql):
                yield from connection.sql(sql).to_arrow_reader(MAX_ROWS)

        def started(statement: Statement) -> Iterable[pa.RecordBatch]:
            rest = batches(statement)
            return chain(list(islice(rest, 1)), rest)

        for block in numbered(recut(attempt(self.doing, started), repeat(MAX_ROWS)), fields):
            keys = np.asarray(block.columns[KEY.name]) if self.keys_from else block.keys
            yield replace(block.select(slots), keys=keys)

    def select(self, statement: Statement, fields: Sequence[Field], in_order: bool) -> Select:
        own = {KEY.name: f"{self.keys_from}.key"} if self.keys_from else {}
        if len(self.order) == 1 and _BY_POSITION.fullmatch(self.order[0]):
            own[POSITION.name] = self.order[0]
        counted = [field for field in fields if field in (KEY, POSITION) and field.name not in own]
        is_sorted = in_order or bool(counted) or self.limit is not None
        if is_sorted and (flat := self._with_one_sort(_MOST_PLACES)) is not self:
            return flat.select(statement, fields, in_order)
        plain = [field for field in fields if field not in counted]
        columns, asked = self._columns(plain, own)
        rest = self.clauses
        if is_sorted:
            rest += f" ORDER BY {', '.join(self.order)}" if self.order else ""
            rest += "" if self.limit is None else f" LIMIT {self.limit}"
        sql = f"SELECT {listed(zip(columns, plain))} {rest}"
        for name in self.tables:
            if re.search(rf'(?<![\w."])({name}\.)?position\b', sql):
                asked[name][POSITION.name] = POSITION
        statement.threads = 1 if self.serial else statement.threads
        below = {
            name: statement.shared(relation, list(asked[name].values()))
            if name == self.shared
            else statement.rows(relation, list(asked[name].values()), self.serial)
            for name, relation in self.tables.items()
        }
        sql = f"WITH {', '.join(f'{name} AS ({each.sql})' for name, each in below.items())} {sql}"
        if counted:
            place = "CAST(row_number() OVER () - 1 AS {})"
            places = [(place.format("UBIGINT" if field == KEY else "BIGINT"), field) for field in counted]
            sql = f"SELECT {listed([*((name_of(field), field) for field in plain), *places])} FROM ({sql})"
        return Select(sql, below[self.streams].divisible if self.streams and not is_sorted else ())

    def exposing_order(self) -> tuple["Query", list[Term]]:
        """With a new slot for each entry of the order, which must all be positions."""
        places = [Term.of(Output.new(Field("place", LONG))) for _ in self.order]
        made = {place.slot: derive(sql, LONG) for place, sql in zip(places, self.order)}
        return replace(self, made={**self.made, **made}), places

    def _with_one_sort(self, most: int) -> "Query":
        """A join of a join sorts by the positions behind its left side, which then needs no sort."""
        if self.keys_from or "l.position" not in self.order or len(self.order) >= most:
            return self
        left = self.tables["l"]
        if not (
            isinstance(inner := left.source, Query)
            and set(inner.order) == {"l.position", "r.position"}
            and inner.limit is None
            and all(isinstance(step, InSql) for step in left.operations)
        ):
            return self
        inner, places = inner._with_one_sort(most - 1).exposing_order()
        left = replace(left, source=inner)
        at = self.order.index("l.position")
        order = [*self.order[:at], *map(str, places), *self.order[at + 1 :]]
        return replace(self, tables={**self.tables, "l": left}, order=order, used=[*self.used, *places])

    def _columns(
        self, fields: Sequence[Field], own: Mapping[str, str]
    ) -> tuple[list[str], dict[str, dict[str, Field]]]:
        """The SQL of each field, and what to ask of each table."""
        asked: dict[str, dict[str, Field]] = {name: {} for name in self.tables}

        def ask(field: Field) -> str:
            asked[owner := self._owner(field.name)][field.name] = field
            return f"{owner}.{name_of(field)}"

        for term in [*self.used, *(self.made[field.name] for field in fields if field.name in self.made)]:
            for field in term.inputs.values():
                ask(field)
        if self.keys_from and KEY in fields:
            asked[self.keys_from][KEY.name] = KEY
        return [
            own.get(f.name) or (self.made[f.name].sql if f.name in self.made else ask(f)) for f in fields
        ], asked

    def _owner(self, slot: str) -> str:
        if len(self.tables) == 1:
            return next(iter(self.tables))
        near = (name for name, relation in self.tables.items() if slot in relation.fields)
        far = (name for name, relation in self.tables.items() if _field_in([relation], slot))
        return next(chain(near, far))

    def _field(self, slot: str) -> Field:
        if slot in self.made:
            return Field(slot, self.made[slot].type)
        field = _field_in([self.tables[self._owner(slot)]], slot)
        assert field, "a query is asked only for slots that it has"
        return field


def _field_in(relations: list[Relation], slot: str) -> Field | None:
    """A slot may be live without being on show, and may come from far below."""
    for relation in relations:
        if slot in relation.fields:
            return relation.fields[slot]
        if not isinstance(source := relation.source, Query):
            shown = (output for earlier in relation.history() for output in earlier.outputs)
            if found := next((output for output in shown if output.slot == slot), None):
                return found.stored
        elif slot in source.made:
            return Field(slot, source.made[slot].type)
        else:
            relations += source.tables.values()
    return None
