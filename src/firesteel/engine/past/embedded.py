"""The past of our own DataFrame. Its plan already holds it, so nothing is tracked until a stage asks."""

from collections.abc import Hashable, Iterator, Sequence, Set
from typing import Any, NamedTuple

from firesteel.core.operations import Operation
from firesteel.core.rows import Cut, Strand
from firesteel.engine.past.filters import filter_cut
from firesteel.engine.past.trace import NONE, Fit, Fits, Trace, cut_of, inputs_behind, token
from firesteel.sql.plan.fusion.steps import InSql
from firesteel.sql.plan.origins import origins
from firesteel.sql.plan.relation import Relation

_MOST_VISITS = 4096  # A frame that is joined to itself again and again has exponentially many paths.


class _Visit(NamedTuple):
    """A relation, with what has been met on the way down to it."""

    relation: Relation
    slots: Set[str]
    label: Set[str] | None  # the slots that the label comes from
    gives_rows: bool = True  # False on the side of a join that only gives columns
    fits: Fits = NONE
    cuts: tuple[Cut, ...] = ()
    cuts_over_union: tuple[Cut, ...] = ()

    def cut(self, scale: Hashable) -> "_Visit":
        return self._replace(cuts=(Cut(scale), *self.cuts))


def trace_relation(relation: Relation, slots: Set[str], label: Set[str] | None) -> Trace:
    strands, applied, every = [], [], set[Fit]()
    waiting, visits = [_Visit(relation, slots, label)], 0
    while waiting:
        visit, visits = _before_operations(waiting.pop()), visits + 1
        every |= visit.fits
        below, is_root = _below(visit) if visits < _MOST_VISITS else ([], True)
        waiting += (each for each in below if each.gives_rows or each.slots)
        if is_root and visit.gives_rows:
            strand = Strand(_root(visit.relation.source)).after(visit.cuts)
            strands.append(strand.after(visit.cuts_over_union, True) if visit.cuts_over_union else strand)
            applied.append(visit.fits)
    return Trace(strands, applied, frozenset(every))


def _root(source: Any) -> Hashable:
    """A filter makes a new source of the partitions that it needs. They all share one table of values."""
    return token(source.values if type(source).__name__ == "_Parts" else getattr(source, "whole", source))


def _before_operations(visit: _Visit) -> _Visit:
    if not (operations := visit.relation.operations):
        return visit
    slots, fits = inputs_behind(operations, visit.slots)
    label = visit.label and inputs_behind(operations, visit.label)[0]
    cuts = (*_cuts(operations), *visit.cuts)
    return visit._replace(slots=slots, label=label, fits=visit.fits | fits, cuts=cuts)


def _cuts(operations: Sequence[Operation]) -> Iterator[Cut]:
    for place, operation in enumerate(operations):
        if not operation.drops_rows:
            continue
        if isinstance(operation, InSql) and operation.note is None:
            maker = operations[place - 1]
            is_own = isinstance(maker, InSql) and [each.name for each in maker.outputs] == [*operation.inputs]
            sql = getattr(maker, "sql", "") if is_own else ""
            yield filter_cut(sql) if sql.endswith(" AS BOOLEAN)") else Cut(operation.inputs)
        elif cut := cut_of(operation):
            yield cut


def _below(visit: _Visit) -> tuple[list[_Visit], bool]:
    """The visits to the relations that the source reads, and whether its rows count as new ones."""
    source: Any = visit.relation.source
    if origin := origins.get(source):
        return [visit.cut(token(source))._replace(relation=origin)], False
    match type(source).__name__:  # By name, since some of these import DuckDB.
        case "Cache":
            return [visit._replace(relation=source.relation)], False
        case "_Groups" if not source.measures:
            return [visit.cut(token(source))._replace(relation=source.rows)], False
        case "Concatenation":
            return [_in_part(visit, source, part.rows) for part in source.parts], False
        case "Query":
            return _in_query(visit, source)
    return [], True


def _in_part(visit: _Visit, union: Any, part: Relation) -> _Visit:
    own = {whole.slot: output.slot for whole, output in zip(union.outputs, part.outputs)}
    return visit._replace(
        relation=part,
        slots={own[slot] for slot in visit.slots if slot in own},
        label=visit.label and {own[slot] for slot in visit.label if slot in own},
        cuts=(),
        cuts_over_union=(*visit.cuts, *visit.cuts_over_union),
    )


def _in_query(visit: _Visit, query: Any) -> tuple[list[_Visit], bool]:
    """The rows of a join are those of the side that has the label. The other side only describes them."""

    def read_for(slots: Set[str]) -> set[str]:
        return {
            read for slot in slots for read in (query.made[slot].inputs if slot in query.made else [slot])
        }

    first, *others = names = list(query.tables)

    def share(slots: Set[str], name: str) -> set[str]:
        owners = {s: next((n for n in names if s in query.tables[n].fields), first) for s in slots}
        return {slot for slot, owner in owners.items() if owner == name}

    slots, label = read_for(visit.slots), visit.label and read_for(visit.label)
    if query.clauses.strip() != f"FROM {first}" or query.limit is not None:
        visit = visit.cut(token(query))
    if not others:
        return [visit._replace(relation=query.tables[first], slots=slots, label=label)], False
    visits = []
    for name, relation in query.tables.items():
        own = label and share(label, name)
        gives = name == query.keys_from if query.keys_from else label is None or bool(own)
        side = visit._replace(relation=relation, slots=share(slots, name), label=own)
        visits.append(side._replace(gives_rows=visit.gives_rows and gives))
    return visits, not query.keys_from and not label
