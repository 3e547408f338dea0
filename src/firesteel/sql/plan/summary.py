"""`df.summary()` and `df.describe()`."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import chain

import pyarrow as pa

from firesteel.core.block import Block
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.schema import Field, is_number
from firesteel.core.threads import parallel_map, thread_count
from firesteel.sql.display import column_text
from firesteel.sql.expressions.casts import cast
from firesteel.sql.expressions.entries import Item
from firesteel.sql.expressions.function_table import apply
from firesteel.sql.expressions.literals import literal
from firesteel.sql.expressions.row_sets import RowSet
from firesteel.sql.expressions.terms import DOUBLE, STRING, Term
from firesteel.sql.plan import operators, selecting
from firesteel.sql.plan.fusion.query import Query
from firesteel.sql.plan.relation import Output, Relation
from firesteel.sql.plan.sources import positions

_USUAL = ("count", "mean", "stddev", "min", "25%", "50%", "75%", "max")
_DISTINCT = ("count_distinct", "approx_count_distinct")
_AT_ONCE = 200  # columns, since the time that DuckDB takes to plan grows faster than their number
_FEW_CELLS = 300_000  # about what Spark reads as one partition


def summary(relation: Relation, statistics: Sequence[str]) -> Relation:
    """A row of text for each statistic, and a column for each column of numbers or text."""
    statistics = statistics or _USUAL
    for name in statistics:
        if name.lower() not in _USUAL + _DISTINCT and _share(name) is None:
            raise IllegalArgumentException(
                f"{shown(name)} is not a statistic. Choose from {', '.join(_USUAL)} or count_distinct."
            )
    columns = [Term.of(o) for o in relation.outputs if is_number(o.field.type) or o.field.type == STRING]
    label, *outputs = (Output.new(Field(name, STRING)) for name in ("summary", *(c.name for c in columns)))
    by_slot = {output.slot: column for output, column in zip(outputs, columns)}

    def source(slots: Sequence[str]) -> Iterator[Block]:
        asked = [slot for slot in slots if slot in by_slot]
        texts = {label.slot: pa.array(statistics, STRING)}
        parts = [asked[start : start + _AT_ONCE] for start in range(0, len(asked), _AT_ONCE)]
        # Fewer parts make better use of the threads one by one. A percentile holds its whole column.
        at_once = len(parts) >= thread_count() and all(_share(name) is None for name in statistics)
        each = parallel_map if at_once else map
        found = each(lambda part: _texts(relation, [by_slot[slot] for slot in part], statistics), parts)
        texts.update(zip(asked, chain.from_iterable(found)))
        yield Block(texts, positions(0, len(statistics)))

    return Relation(source, (label, *outputs), past=relation.past)


def _share(name: str) -> Decimal | None:
    return Decimal(name[:-1]) / 100 if re.fullmatch(r"(\d?\d|\d?\d?\.\d+|100(\.0+)?)%", name) else None


def _texts(relation: Relation, columns: list[Term], statistics: Sequence[str]) -> list[pa.Array]:
    shares = {name: share for name in statistics if (share := _share(name)) is not None}
    others = [name for name in statistics if name not in shares]
    terms = [_statistic(name, column) for column in columns for name in others]
    if shares:  # in one list, so that each column is held and sorted once
        listed = replace(literal(None), value=list(shares.values()))
        terms += [apply("percentile_approx", [_ranked(column), listed]) for column in columns]
    found = iter(selecting.aggregate(relation, terms).table().columns)
    cells = [{name: column_text(next(found))[0] for name in others} for _ in columns]
    for own, lists in zip(cells, found):
        own.update(zip(shares, column_text(lists.combine_chunks().flatten())))
    if "stddev" in others:
        for own, text in zip(cells, _deviations_of_few(relation, columns)):
            own["stddev"] = text
    return [pa.array(list(map(own.get, statistics)), STRING) for own in cells]


def _deviations_of_few(relation: Relation, columns: list[Term]) -> list[str | None]:
    """Every digit is printed, and DuckDB rounds the last otherwise. Nothing where Spark's own would vary."""
    if relation.volatile or isinstance(relation.source, Query):
        return []
    doubles = operators.project(relation, [Item(cast(each, DOUBLE), Field("", DOUBLE)) for each in columns])
    most = _FEW_CELLS // len(columns)
    if len(table := doubles.limit(most + 1).table()) > most:
        return []
    return column_text(
        pa.array([_deviation(each.drop_null().to_numpy().tolist()) for each in table.columns], DOUBLE)
    )


def _deviation(values: list[float]) -> float | None:
    mean = squares = 0.0
    for count, value in enumerate(values, 1):
        distance = value - mean
        mean += (step := distance / count)
        squares += distance * (distance - step)
    return math.sqrt(squares / (len(values) - 1)) if len(values) > 1 else None


def _ranked(column: Term) -> Term:
    return cast(column, DOUBLE) if pa.types.is_decimal(column.type) else column


def _statistic(name: str, column: Term) -> Term:
    if name.lower() in _DISTINCT:
        return apply("count", [column], RowSet(distinct=True))
    return apply(name, [column])
