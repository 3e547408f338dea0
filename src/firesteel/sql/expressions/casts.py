"""Spark's casts, explicit and implied. A value that does not fit becomes null, or wraps as in Java."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import pyarrow as pa
from pyarrow.types import (
    is_decimal,
    is_duration,
    is_floating,
    is_integer,
    is_interval,
    is_list,
    is_map,
    is_nested,
)

from firesteel.core.errors import AnalysisException, shown
from firesteel.core.schema import is_number
from firesteel.sql.expressions.conversions import BINARY, as_text, cast_sql, is_spelled_in_sql, is_time
from firesteel.sql.expressions.parsing import BLANKS
from firesteel.sql.expressions.python_terms import in_python
from firesteel.sql.expressions.terms import (
    BOOLEAN,
    DATE,
    DOUBLE,
    FLOAT,
    LONG,
    NULL,
    STRING,
    Term,
    derive,
    with_shortcut,
)
from firesteel.sql.expressions.zones import DAY, SECOND
from firesteel.sql.plan.duck import type_sql
from firesteel.sql.plan.sources import conform
from firesteel.sql.refusals import Unsupported
from firesteel.sql.types import simple_name, to_arrow_type
from firesteel.sql.values import TIMESTAMP

_DIGITS = {8: 3, 16: 5, 32: 10, 64: 20}


def cast(term: Term, to: pa.DataType) -> Term:
    kind = term.type
    if kind == to:
        return term
    if kind == NULL:
        return (
            derive("NULL", to, term)
            if type_sql(to)
            else in_python(term, "nulls", lambda x: pa.nulls(len(x), to), to)
        )
    if to == STRING and not is_spelled_in_sql(kind):
        return in_python(term, "text", as_text, STRING)
    if is_nested(kind) and simple_name(kind) == simple_name(to):
        return in_python(term, "conform", lambda x: conform(x, to), to)
    if is_nested(kind) and (changed := _with_parts_cast(term, to)):
        return replace(cast(changed, to), nullable=term.nullable)
    if is_duration(kind) and is_integer(to):  # It counts days or seconds, whichever it is measured in.
        length = microseconds(term)
        return cast(derive(f"{length} // {DAY if kind.unit == 's' else SECOND}", LONG, length), to)
    if is_time(to) and str(term.value).strip().lower() in ("epoch", "now", "today", "tomorrow", "yesterday"):
        raise Unsupported(f"{shown(term.value)} as a date")
    if is_number(kind) and to == DATE:
        raise wrong_type(
            term, "text or a timestamp", "For a number such as 20240131, use to_date with a pattern."
        )
    if not (sql := type_sql(to) and cast_sql(term, to)):
        raise Unsupported(f"a cast of {shown(term.name)} from {simple_name(kind)} to {simple_name(to)}")
    result = derive(sql, to, term, nullable=term.nullable or _may_fail(kind, to))
    if to == DOUBLE and is_number(kind):  # A decimal is rounded correctly only by way of text.
        by_way_of = STRING if is_decimal(kind) else kind
        return with_shortcut(result, lambda x: x.cast(by_way_of).cast(DOUBLE, safe=False), term)
    return result


def _with_parts_cast(term: Term, to: pa.DataType) -> Term | None:
    """None unless the shapes agree. Fields go by their places, not their names."""
    from firesteel.sql.rules import lambdas, maps, nested

    kind = term.type
    if is_list(kind) and is_list(to):
        return lambdas.each_item(term, lambda item: cast(item, to.value_type))
    if is_map(kind) and is_map(to):
        pairs = pa.list_(pa.struct([("key", to.key_type), ("value", to.item_type)]))
        return maps.RULES["map_from_entries"](cast(maps.entries(term), pairs))
    if nested.has_fields(kind) and nested.has_fields(to) and kind.num_fields == to.num_fields:
        return nested.rebuilt(
            term, [cast(x, new.type).named(new.name) for x, new in zip(nested.fields_of(term), to)]
        )
    return None


def _may_fail(kind: pa.DataType, to: pa.DataType) -> bool:
    if kind == STRING or to == STRING:
        return to not in (STRING, BINARY)
    if kind == DATE or to == DATE:
        return to != TIMESTAMP and not (to == DATE and kind == TIMESTAMP)
    if is_decimal(to):
        return not _fits(kind, to)
    return (is_integer(to) and is_decimal(kind)) or (
        is_floating(kind) and (is_integer(to) or to == TIMESTAMP)
    )


def microseconds(span: Term) -> Term:
    return in_python(span, "microseconds", lambda x: x.cast(pa.duration("us")).cast(LONG), LONG)


def try_cast(term: Term, to: pa.DataType) -> Term:
    """Null also where a cast would wrap a number, or cut the fraction off text."""
    result, fits = cast(term, to), "true"
    if is_integer(to) and term.type == STRING:
        fits = rf"regexp_full_match(trim({term}, {BLANKS}), '[+-]?\d+')"
    elif is_integer(to) and is_number(term.type):
        fits = f"TRY_CAST(trunc({term}) AS {type_sql(to)}) IS NOT NULL"
    return derive(f"CASE WHEN {fits} THEN {result} END", to, term, result, nullable=True)


def _fits(kind: pa.DataType, to: pa.DataType) -> bool:
    if is_floating(kind) or not is_number(kind):
        return kind == BOOLEAN and to.precision > to.scale
    whole, scale = digits(kind)
    return whole + (scale > to.scale) <= to.precision - to.scale


def digits(kind: pa.DataType) -> tuple[int, int]:
    """The digits before and after the point, for a decimal or an integer."""
    return (kind.precision - kind.scale, kind.scale) if is_decimal(kind) else (_DIGITS[kind.bit_width], 0)


def wider(left: pa.DataType, right: pa.DataType) -> pa.DataType | None:
    """The type that holds both, if there is one."""
    pair = (left, right)
    if left == right or NULL in pair:
        return right if left == NULL else left
    if all(map(is_number, pair)):
        if any(map(is_floating, pair)):
            return DOUBLE if DOUBLE in pair or any(map(is_decimal, pair)) else FLOAT
        if any(map(is_decimal, pair)):
            whole, scale = map(max, digits(left), digits(right))
            return pa.decimal128(min(whole + scale, 38), scale)
        return max(pair, key=lambda kind: kind.bit_width)
    if all(map(is_time, pair)):
        return TIMESTAMP if TIMESTAMP in pair else pa.timestamp("us")
    if STRING in pair and any(is_number(kind) or is_time(kind) for kind in pair):
        return STRING
    if is_nested(left) and simple_name(left) == simple_name(right):
        return to_arrow_type(simple_name(left)) if "vector" not in simple_name(left) else left
    return _wider_parts(left, right) if is_nested(left) and left.id == right.id else None


def _wider_parts(left: pa.DataType, right: pa.DataType) -> pa.DataType | None:
    """For two arrays, two maps, or two structs whose fields have the same names."""

    def parts(kind: pa.DataType) -> list[pa.Field]:
        if is_map(kind):
            return [kind.key_field, kind.item_field]
        return [kind.value_field.with_name("element")] if is_list(kind) else list(kind)

    ones, others = parts(left), parts(right)
    if [each.name.lower() for each in ones] != [each.name.lower() for each in others]:
        return None
    fields = []
    for one, other in zip(ones, others):
        if (kind := wider(one.type, other.type)) is None:
            return None
        fields.append(pa.field(one.name, kind, one.nullable or other.nullable))
    return pa.map_(*fields) if is_map(left) else pa.list_(*fields) if is_list(left) else pa.struct(fields)


def alike(terms: Sequence[Term]) -> list[Term]:
    """The terms in one type, as the branches of a `when` or the sides of a union need."""

    def join(kind: pa.DataType, term: Term) -> pa.DataType:
        if (both := wider(kind, term.type)) is None:
            raise AnalysisException(
                f"{shown(term.name)} is {simple_name(term.type)}, which does not go with "
                f"{simple_name(kind)}. Cast one of them."
            )
        return both

    common = reduce(join, terms, NULL)
    return [cast(term, common) for term in terms]


def comparable(left: Term, right: Term) -> list[Term]:
    """In a comparison, text takes the type of the other side."""
    for text, other in ((left, right), (right, left)):
        if text.type == STRING and other.type != NULL and not is_nested(other.type):
            to = DOUBLE if is_decimal(other.type) else other.type
            return [cast(left, to), cast(right, to)]
    return alike([left, right])


def number(term: Term) -> Term:
    """A term where a number is needed."""
    if term.type in (STRING, NULL):
        return cast(term, DOUBLE)
    if is_duration(term.type) or is_interval(term.type):
        raise Unsupported(f"the interval {shown(term.name)} as a number, unless it is first cast to one")
    if not is_number(term.type):
        raise wrong_type(term, "a number")
    return term


def given(term: Term, wanted: pa.DataType) -> Term:
    """A term as the argument of a function."""
    if is_number(wanted):
        number(term)
    elif term.type not in (wanted, NULL) and (
        is_nested(term.type)
        or (wanted == BINARY and term.type != STRING)
        or wanted == BOOLEAN
        or (is_time(wanted) and term.type != STRING and not is_time(term.type))
    ):
        raise wrong_type(term, simple_name(wanted))
    return cast(term, wanted)


def wrong_type(term: Term, needed: str, fix: str = "Cast it.") -> AnalysisException:
    return AnalysisException(
        f"{shown(term.name)} is {simple_name(term.type)}, where {needed} is needed. {fix}"
    )
