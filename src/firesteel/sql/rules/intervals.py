"""Spans of time: those written with INTERVAL, and those between two dates or timestamps."""

import datetime as dt
import re
from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

import pyarrow as pa
from pyarrow.types import is_duration, is_timestamp

from firesteel.core.errors import shown
from firesteel.sql.display import cell_text
from firesteel.sql.expressions.casts import cast, given, microseconds, number
from firesteel.sql.expressions.python_terms import in_python
from firesteel.sql.expressions.terms import DATE, DOUBLE, INT, LONG, NULL, STRING, Term, derive
from firesteel.sql.expressions.zones import DAY, SECOND, instant
from firesteel.sql.refusals import Unsupported
from firesteel.sql.rules.base import Rule
from firesteel.sql.rules.dates import clock_of
from firesteel.sql.values import TIMESTAMP

_MONTHS = {"year": 12, "month": 1}
_DAYS = {"week": 7 * DAY, "day": DAY}
_MICROS = {
    "hour": 3600 * SECOND,
    "minute": 60 * SECOND,
    "second": SECOND,
    "millisecond": 1000,
    "microsecond": 1,
}


class Span(NamedTuple):
    """The value of an INTERVAL. Its units decide whether a date stays one."""

    months: int
    micros: int
    has_clock: bool


def _written(span: Span) -> Term:
    sql = f"(to_months({span.months}) + to_microseconds({span.micros}))"
    return Term(sql, pa.month_day_nano_interval(), False, value=span)


def interval(text: Term) -> Term:
    words, one = text.constant(str, "an interval"), r"\s*+([+-]?\d{1,30}(?:\.\d+)?)\s+([a-z]+?)s?\b\s*+"
    found = re.findall(one, words.lower()) if re.fullmatch(f"(?>{one})+", words.lower()) else []
    parts = [(Decimal(amount), unit) for amount, unit in found]
    if not parts or {u for _, u in parts} - {*_MONTHS, *_DAYS, *_MICROS}:
        raise Unsupported(f"the interval {shown(words)}")
    months, micros = (
        int(sum(amount * sizes.get(unit, 0) for amount, unit in parts))
        for sizes in (_MONTHS, _DAYS | _MICROS)
    )
    return _written(Span(months, micros, any(unit in _MICROS for _, unit in parts)))


def _interval_name(words: str) -> str:
    amount, _, unit = words.partition(" ")
    unit = unit.upper().strip().removesuffix("S")
    if unit in ("HOUR", "MINUTE", "SECOND"):
        amount = re.sub(r"^(-?)(\d)\b", r"\g<1>0\2", amount)
    if unit == "WEEK" and amount.lstrip("-").isdecimal():
        amount, unit = str(7 * int(amount)), "DAY"
    if unit == "MICROSECOND" and amount.lstrip("-").isdecimal():  # as a timedelta is written
        return cell_text(dt.timedelta(microseconds=int(amount)), pa.duration("us"))
    return f"INTERVAL '{amount}' {unit}"


def _is_span(term: Term) -> bool:
    return isinstance(term.value, Span) or is_duration(term.type)


def length_of(span: Term) -> Term:
    """In microseconds."""
    if is_duration(span.type):
        return microseconds(span)
    if span.value.months:
        raise Unsupported(f"{shown(span.name)} there, since months differ in length")
    return derive(str(span.value.micros), LONG, span)


def lengths(a: Term, b: Term) -> list[Term]:
    """Two spans as numbers that compare as they do. Anything else comes back as it is."""
    return [length_of(a), length_of(b)] if _is_span(a) and _is_span(b) else [a, b]


def _shifted(start: Term, sign: str, span: Term) -> Term:
    if isinstance(span.value, Span):
        length = derive(str(span.value.micros), LONG, span)
        return _moved(start, sign, span.value.months, length, span.value.has_clock)
    return _moved(start, sign, 0, length_of(span), span.type.unit != "s")


def _moved(start: Term, sign: str, months: int | str, length: Term, has_clock: bool) -> Term:
    """Months and days move the calendar, and the rest is time that passes."""
    calendar = f"{sign} to_months({months}) {sign} to_days({derive(f'{length} // {DAY}', INT)})"
    if start.type == DATE and not has_clock:
        return derive(f"{start} {calendar}", DATE, start, length)
    clock, rest = clock_of(start), f"{sign} {length} % {DAY}"
    if clock is start:
        return derive(f"make_timestamp(epoch_us({clock} {calendar}) {rest})", clock.type, clock, length)
    same_day = f"{months} = 0 AND {length} // {DAY} = 0"
    moved = f"CASE WHEN {same_day} THEN {given(start, TIMESTAMP)} ELSE {instant(f'{clock} {calendar}')} END"
    result = derive(f"make_timestamptz(epoch_us({moved}) {rest})", TIMESTAMP, clock, length)
    return cast(result, STRING) if start.type == STRING else result


def _between(end: Term, start: Term) -> Term:
    if is_timestamp(end.type) or is_timestamp(start.type):
        end, start = clock_of(end), clock_of(start)
        count, unit = derive(f"epoch_us({end}) - epoch_us({start})", LONG, end, start), "us"
    else:
        end, start = given(end, DATE), given(start, DATE)
        count, unit = derive(f"({end} - {start}) * 86400", LONG, end, start), "s"
    return _span_of(count, unit)


def _span_of(count: Term, unit: str) -> Term:
    return in_python(count, "span", lambda x: x.cast(pa.duration(unit)), pa.duration(unit))


def _unit_of(unit: Term) -> tuple[int, int]:
    """Its months and its microseconds, of which one is 0."""
    word = unit.constant(str, "the unit").lower()
    months, micros = (_MONTHS | {"quarter": 3}).get(word, 0), (_DAYS | _MICROS).get(word, 0)
    if not months and not micros:
        raise Unsupported(f"the unit of time {shown(unit.value)}")
    return months, micros


def _timestampadd(unit: Term, count: Term, start: Term) -> Term:
    (months, micros), count = _unit_of(unit), given(count, INT)
    start = start if is_timestamp(start.type) else given(start, TIMESTAMP)
    return _moved(start, "+", f"{count} * {months}", derive(f"{count}::BIGINT * {micros}", LONG, count), True)


def _timestampdiff(unit: Term, start: Term, end: Term) -> Term:
    """Whole units by the session's clock, rounded towards zero."""
    (months, micros), a, b = _unit_of(unit), clock_of(start), clock_of(end)
    if micros:
        return derive(f"(epoch_us({b}) - epoch_us({a})) // {micros}", LONG, a, b)
    # With 32 days to every month, a month is whole once its day and time come round again.
    first, last = (
        f"(((year({x}) * 12 + month({x})) * 32 + day({x})) * {DAY} + epoch_us({x}) - epoch_us({x}::DATE))"
        for x in (a, b)
    )
    return derive(f"({last} - {first}) // {32 * DAY * months}", LONG, a, b)


def or_scaled(of_numbers: Callable[[Term, Term], Term]) -> Rule:
    """The rule for *, which names its own column."""

    def rule(a: Term, b: Term) -> Term:
        a, b = (b, a) if _is_span(b) else (a, b)
        if _is_span(a):
            length, factor = length_of(a), number(b)
            factor = factor if pa.types.is_integer(factor.type) else cast(factor, DOUBLE)
            product = _span_of(derive(f"round({length} * {factor})", LONG, length, factor), "us")
        else:
            product = of_numbers(a, b)
        return product.named(f"({a.name} * {b.name})")

    return rule


def or_of_times(sign: str, of_numbers: Callable[[Term, Term], Term]) -> Rule:
    """The rule for + or -, which names its own column."""

    def rule(a: Term, b: Term) -> Term:
        if sign == "+" and not _is_span(b) and (_is_span(a) or b.type == DATE):
            a, b = b, a
        if isinstance(a.value, Span) and isinstance(b.value, Span):
            way, (months, micros, has_clock) = int(sign + "1"), b.value
            total = Span(
                a.value.months + way * months, a.value.micros + way * micros, a.value.has_clock | has_clock
            )
            return _written(total).named(f"{a.name} {sign} {b.name}")
        if _is_span(b):
            return _shifted(a, sign, b).named(f"{a.name} {sign} {b.name}")
        if sign == "-" and (b.type == DATE or is_timestamp(a.type) or is_timestamp(b.type)):
            return _between(a, b).named(f"({a.name} - {b.name})")
        if a.type == DATE and (pa.types.is_integer(b.type) or b.type == NULL):
            moved = derive(f"{a} {sign} {cast(b, INT)}", DATE, a, b)
            return moved.named(f"date_{'add' if sign == '+' else 'sub'}({a.name}, {b.name})")
        return of_numbers(a, b).named(f"({a.name} {sign} {b.name})")

    return rule


RULES: dict[str, Rule] = {
    "interval": interval,
    "timestampadd": _timestampadd,
    "timestampdiff": _timestampdiff,
}
NAMES = {"interval": _interval_name}
