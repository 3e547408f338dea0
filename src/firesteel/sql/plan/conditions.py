"""What a filter implies about single columns, so that a source can pass over files that it rules out.

The filter still runs. A condition only has to hold for every row that the filter keeps.
"""

import datetime as dt
import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pyarrow as pa
from pyarrow.types import is_decimal, is_floating, is_integer, is_timestamp

from firesteel.core.schema import is_number
from firesteel.sql.expressions.casts import alike, cast, comparable
from firesteel.sql.expressions.terms import BOOLEAN, DATE, DOUBLE, FLOAT, NULL, STRING, Term, derive
from firesteel.sql.plan import duck
from firesteel.sql.plan.constants import fixed_scalar
from firesteel.sql.plan.fusion.scans import Condition, Skipping
from firesteel.sql.plan.relation import Relation

_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "in": "not in", "and": "or", "or": "and"}
_OPPOSITE |= {"isnull": "isnotnull", "isnotnull": "isnull"}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_DEEPEST = 64


def skipping(relation: Relation, filters: Sequence[Term]) -> Relation:
    if not isinstance(source := relation.source, Skipping):
        return relation
    found = [each for term in filters if (each := _implied(term, source.testable, False, _DEEPEST))]
    return replace(relation, source=source.where(found)) if found else relation


def _implied(term: Term, slots: Mapping[str, Any], negated: bool, room: int) -> Condition | None:
    """Of the rows where the term is true or, if `negated`, false."""
    if not term.call:
        is_flag = term.origin and term.slot in slots and term.type == BOOLEAN
        return Condition("in", slots[term.slot], [not negated]) if is_flag else None
    name, (first, *rest) = term.call
    if name in ("not", "and", "or"):
        if not room:
            return None
        parts = [_implied(part, slots, negated != (name == "not"), room - 1) for part in (first, *rest)]
        test, known = _OPPOSITE.get(name, name) if negated else name, list(filter(None, parts))
        return Condition("or" if test == "or" else "and", None, known) if _enough(test, parts) else None
    if len(rest) == 1 and name in ("=", *_MIRRORED) and not first.inputs:
        name, first, rest = _MIRRORED.get(name, name), rest[0], [first]
    if not (first.origin and first.slot in slots) or any(term.inputs or term.steps for term in rest):
        return None
    column = slots[first.slot]
    if name in ("like", "startswith"):
        is_plain = not negated and all(escape.value == "\\" for escape in rest[1:])
        return _starting(column, first, rest[0].value, name == "like") if is_plain else None
    test = "in" if name == "=" else name
    test = _OPPOSITE[test] if negated else test
    if not rest:
        return Condition(test, column, []) if test.startswith("is") else None
    with suppress(duck.Failure, OverflowError, ValueError):  # The filter may never meet a row.
        common = alike([first, *rest]) if name == "in" else comparable(first, *rest)
        return _compared(test, column, first.type, common[0].type, rest)
    return None


def _enough(test: str, parts: Sequence[Condition | None]) -> bool:
    return any(parts) if test == "and" else all(parts)


def _starting(column: Any, text: Term, start: Any, is_pattern: bool) -> Condition | None:
    if text.type != STRING or not isinstance(start, str):
        return None
    start = re.split(r"[%_\\]", start)[0] if is_pattern else start
    if not start or ord(start[-1]) >= 0xD7FF:
        return None
    past = start[:-1] + chr(ord(start[-1]) + 1)
    return Condition("and", None, [Condition(">=", column, [start]), Condition("<", column, [past])])


def _compared(
    test: str, column: Any, own: pa.DataType, common: pa.DataType, bounds: Sequence[Term]
) -> Condition | None:
    """The bounds are brought back to the column's type. If that may round them, they are included."""
    if (limit := _limit(own, common)) is None:
        return None
    if is_number(own) and not all(abs(value) < limit for value in _values(bounds, common, DOUBLE)):
        return None  # NaN and infinity too
    if own != common and not (is_integer(own) and is_integer(common)):
        if test == "not in":
            return None
        test = {"<": "<=", ">": ">="}.get(test, test)
    values = _values(bounds, common, own)
    if not values or (is_floating(own) and test == "not in"):
        return None
    found = Condition(test, column, values)
    is_above = is_floating(own) and test in (">", ">=")  # NaN is above every number.
    return Condition("or", None, [found, Condition("isnan", column, [])]) if is_above else found


def _limit(own: pa.DataType, common: pa.DataType) -> float | None:
    """Below this size, a cast to the common type keeps the column's values in order and apart."""
    if own == common:
        return math.inf
    if own == DATE:
        return math.inf if is_timestamp(common) else None
    if not is_number(own) or not is_number(common):
        return None
    if is_floating(own):
        return 1e38
    scale = own.scale if is_decimal(own) else 0
    if is_decimal(common) and common.scale < scale:
        return None
    room = 10.0**own.precision / 2 if is_decimal(own) else 2.0 ** (own.bit_width - 1) - 1024
    return min(room, {FLOAT: 2.0**21, DOUBLE: 2.0**50}.get(common, math.inf)) / 10**scale


def _values(terms: Sequence[Term], common: pa.DataType, kind: pa.DataType) -> list[Any]:
    """As the comparison has them, and then in another type. Nulls are left out, since no value equals one."""
    if all(_is_plain(term.value, common) and _is_plain(term.value, kind) for term in terms):
        return [float(term.value) if kind == DOUBLE else term.value for term in terms]
    listed = derive(f"[{', '.join(cast(cast(term, common), kind).sql for term in terms)}]", pa.list_(kind))
    return fixed_scalar(listed, "a bound").values.drop_null().to_pylist()


def _is_plain(value: Any, kind: pa.DataType) -> bool:
    """Whether a cast leaves it as it is, which saves a query."""
    if type(value) is int:
        return abs(value) < 2**53 and (is_integer(kind) or kind == DOUBLE)
    return kind == {str: STRING, float: DOUBLE, dt.date: DATE, bool: BOOLEAN}.get(type(value), NULL) != NULL
