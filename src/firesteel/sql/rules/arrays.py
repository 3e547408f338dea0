"""Functions of arrays. Where an array is null, so is the result."""

import re
from dataclasses import replace
from functools import reduce

import numpy as np
import pyarrow as pa
from pyarrow.types import is_integer, is_map, is_timestamp

from firesteel.core.errors import shown
from firesteel.sql.expressions.casts import alike, cast, given, wrong_type
from firesteel.sql.expressions.items import Items, items_at, lengths_of, list_type, variable
from firesteel.sql.expressions.literals import literal
from firesteel.sql.expressions.ordering import sorted_list
from firesteel.sql.expressions.python_terms import of_values
from firesteel.sql.expressions.terms import BOOLEAN, DATE, INT, LONG, STRING, Term, derive
from firesteel.sql.expressions.zones import DAY
from firesteel.sql.plan import duck
from firesteel.sql.refusals import Unsupported
from firesteel.sql.rules.base import Rule
from firesteel.sql.rules.intervals import Span
from firesteel.sql.rules.lambdas import each_item
from firesteel.sql.rules.nested import array_of, listed, part_of


def item_of(array: Term) -> Term:
    """Stands for any item, where only types count."""
    item = listed(array).type.value_field
    return variable(item.type, item.nullable).named(array.name)


def holding(array: Term, item: pa.DataType) -> Term:
    return array if listed(array).type.value_type == item else each_item(array, lambda x: cast(x, item))


def alike_arrays(*arrays: Term) -> list[Term]:
    item = alike(list(map(item_of, arrays)))[0].type
    return [holding(array, item) for array in arrays]


def has_nulls(array: Term) -> bool:
    return bool(array.type.value_field.nullable)


def _with_item(array: Term, value: Term) -> tuple[Term, Term]:
    _, value = alike([item_of(array), value])
    return holding(array, value.type), value


def _unless_null(sql: str, kind: pa.DataType, *terms: Term, nullable: bool | None = None) -> Term:
    present = " AND ".join(f"{term} IS NOT NULL" for term in terms)
    return derive(f"CASE WHEN {present} THEN {sql} END", kind, *terms, nullable=nullable)


def _contains(array: Term, value: Term) -> Term:
    a, x = _with_item(array, value)
    sql = f"CASE WHEN list_contains({a}, {x}) THEN true WHEN list_count({a}) = len({a}) THEN false END"
    return _unless_null(sql, BOOLEAN, a, x, nullable=a.nullable or x.nullable or has_nulls(a))


def _overlap(left: Term, right: Term) -> Term:
    a, b = alike_arrays(left, right)
    certain = f"least(len({a}), len({b})) = 0 OR list_count({a}) + list_count({b}) = len({a}) + len({b})"
    sql = f"CASE WHEN list_has_any({a}, {b}) THEN true WHEN {certain} THEN false END"
    return _unless_null(sql, BOOLEAN, a, b, nullable=any(x.nullable or has_nulls(x) for x in (a, b)))


def _position(array: Term, value: Term) -> Term:
    a, x = _with_item(array, value)
    return _unless_null(f"coalesce(list_position({a}, {x}), 0)", LONG, a, x)


def _remove(array: Term, value: Term) -> Term:
    a, x = _with_item(array, value)
    return _unless_null(f"list_filter({a}, lambda item: item IS DISTINCT FROM {x})", a.type, a, x)


def _counted(place: Term) -> str:
    return f"CASE WHEN {place} = 0 THEN error('its places count from 1, not 0.') ELSE {place} END"


def _element_at(whole: Term, key: Term) -> Term:
    if is_map(whole.type):
        return part_of(whole, key)
    kind, place = listed(whole).type.value_type, given(key, INT)
    return replace(
        _unless_null(f"list_extract({whole}, {_counted(place)})", kind, whole, place), nullable=True
    )


def _slice(array: Term, start: Term, length: Term) -> Term:
    start, length = given(start, INT), given(length, INT)
    first = f"CASE WHEN {start} < 0 THEN len({listed(array)}) + {start} + 1 ELSE {_counted(start)} END"
    count = f"CASE WHEN {length} < 0 THEN error('its length cannot be negative.') ELSE {length} END"
    last = f"CASE WHEN {first} < 1 THEN 0 ELSE {first} + {count} - 1 END"
    return _unless_null(
        f"list_slice({array}, greatest({first}, 1), {last})", array.type, array, start, length
    )


def _sorted(array: Term, order: str, nulls: str) -> Term:
    return derive(sorted_list(listed(array).sql, array.type.value_type, order, nulls), array.type, array)


def _sort_array(array: Term, ascending: Term) -> Term:
    rises = ascending.constant(bool, "the order of sort_array")
    return _sorted(array, "ASC", "FIRST") if rises else _sorted(array, "DESC", "LAST")


def joined(array: Term, separator: Term, for_null: Term | None = None) -> Term:
    """Null items are left out, unless there is a text for them."""
    texts, between = holding(array, STRING), given(separator, STRING)
    others = [between] if for_null is None else [between, given(for_null, STRING)]
    items = f"list_filter({texts}, lambda item: item IS NOT NULL)"
    if for_null is not None:
        items = f"list_transform({texts}, lambda item: coalesce(item, {others[1]}))"
    whole = _unless_null(items, list_type(STRING, True), texts, *others)
    return of_values("join", _join, STRING, whole, between, nullable=whole.nullable)


def _join(lists: pa.Array, separators: pa.Array) -> pa.Array:
    """DuckDB's own takes only a fixed separator."""
    import pyarrow.compute as pc

    return pc.binary_join(lists, separators)


def _repeat(value: Term, count: Term) -> Term:
    count = given(count, INT)
    sql = f"list_transform(range({count}), lambda place: {value})"
    return derive(sql, list_type(value.type, value.nullable), value, count, nullable=count.nullable)


def _flatten(arrays: Term) -> Term:
    kind = listed(item_of(arrays)).type
    sql = f"CASE WHEN list_count({arrays}) = len({arrays}) THEN flatten({arrays}) END"
    return derive(sql, kind, arrays, nullable=arrays.nullable or has_nulls(arrays))


def _sequence(start: Term, stop: Term, step: Term | None = None) -> Term:
    if start.type == DATE and stop.type == DATE:
        return _dates(start, stop, step)
    terms = alike([start, stop] if step is None or is_timestamp(start.type) else [start, stop, step])
    first, last = terms[:2]
    if not is_integer(first.type):
        raise wrong_type(first, "a whole number or a date")
    by = f"CASE WHEN {first} <= {last} THEN 1 ELSE -1 END" if step is None else terms[2].sql
    series = f"CAST(generate_series({first}, {last}, {by}) AS {duck.type_sql(first.type)}[])"
    arrives = f"sign({by}) = CASE WHEN {first} < {last} THEN 1 ELSE -1 END"
    sql = f"CASE WHEN {first} = {last} THEN [{first}] WHEN {arrives} THEN {series}"
    sql += " ELSE error('its step does not lead from the start to the stop.') END"
    return _unless_null(sql, list_type(first.type, False), *terms)


def _dates(start: Term, stop: Term, step: Term | None) -> Term:
    """Each counts from the start, so that a short month does not move those after it."""
    span = step and step.value
    if step and (not isinstance(span, Span) or span.micros % DAY or (span.months and span.micros)):
        raise Unsupported(f"a sequence of dates in steps of {shown(step.name)}")
    unit, size = ("month", span.months) if span and span.months else ("day", span and span.micros // DAY)
    last = derive(f"date_diff('{unit}', {start}, {stop})", INT, start, stop)
    counts = _sequence(literal(0), last, literal(size) if span else None)
    days = f"list_transform({counts}, lambda n: CAST({start} + to_{unit}s(n) AS DATE))"
    within = f"lambda day: day BETWEEN least({start}, {stop}) AND greatest({start}, {stop})"
    return derive(f"list_filter({days}, {within})", list_type(DATE, False), counts)


def concat(*arrays: Term) -> Term:
    terms = alike_arrays(*arrays)
    kind = list_type(terms[0].type.value_type, any(map(has_nulls, terms)))
    return _unless_null(f"list_concat({', '.join(map(str, terms))})", kind, *terms)


def reverse(array: Term) -> Term:
    return derive(f"list_reverse({listed(array)})", array.type, array)


def _zip(first: Term, *rest: Term) -> Term:
    arrays = [listed(array) for array in (first, *rest)]

    def name(place: int, array: Term) -> str:
        is_column = array.origin and not array.steps and not array.measures
        is_field = re.fullmatch(r"[\w.]+", array.name)
        return array.name if is_column else array.name.rpartition(".")[2] if is_field else str(place)

    fields = [pa.field(name(place, array), array.type.value_type) for place, array in enumerate(arrays)]
    kind = list_type(pa.struct(fields), False)

    def run(*lists: pa.Array) -> pa.Array:
        items = Items(reduce(np.maximum, map(lengths_of, lists)))
        parts = [items_at(each, items.rows, items.places) for each in lists]
        return items.packed(pa.StructArray.from_arrays(parts, fields=fields), kind, *lists)

    return of_values("zip", run, kind, *arrays, nullable=any(array.nullable for array in arrays))


def _extreme(function: str, order: str) -> Rule:
    def rule(array: Term) -> Term:
        kind = listed(array).type.value_type
        sql = f"{_sorted(array, order, 'LAST')}[1]" if pa.types.is_nested(kind) else f"{function}({array})"
        return derive(sql, kind, array, nullable=True)

    return rule


RULES: dict[str, Rule] = {
    "array_append": lambda array, value: concat(array, array_of(value)),
    "array_prepend": lambda array, value: concat(array_of(value), array),
    "array_compact": lambda a: derive(f"list_filter({listed(a)}, lambda item: item IS NOT NULL)", a.type, a),
    "array_contains": _contains,
    "array_join": joined,
    "array_max": _extreme("list_max", "DESC"),
    "array_min": _extreme("list_min", "ASC"),
    "array_position": _position,
    "array_remove": _remove,
    "array_repeat": _repeat,
    "array_size": lambda array: derive(f"len({listed(array)})", INT, array),
    "array_sort": lambda array: _sorted(array, "ASC", "LAST"),
    "arrays_overlap": _overlap,
    "arrays_zip": _zip,
    "element_at": _element_at,
    "flatten": _flatten,
    "get": lambda array, place: part_of(listed(array), given(place, INT)),
    "sequence": _sequence,
    "slice": _slice,
    "sort_array": _sort_array,
}
SYNONYMS = {"try_element_at": "element_at"}
DEFAULTS = {"sort_array": {1: True}}
_X = "namedlambdavariable()"
_COMPARISON = f"(IF((({_X} IS NULL) AND ({_X} IS NULL)), 0, (IF(({_X} IS NULL), 1, (IF(({_X} IS NULL), -1, "
_COMPARISON += f"(IF(({_X} < {_X}), -1, (IF(({_X} > {_X}), 1, 0))))))))))"
NAMES = {"array_sort": f"array_sort({{0}}, lambdafunction({_COMPARISON}, {_X}, {_X}))"}
