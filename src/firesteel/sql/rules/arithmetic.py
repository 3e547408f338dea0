"""Spark's arithmetic: its result types, its decimals, and null for a division by zero."""

import math
from collections.abc import Callable
from decimal import ROUND_HALF_EVEN, ROUND_HALF_UP, Context, Decimal

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.types import is_decimal, is_floating, is_integer

from firesteel.sql.expressions.casts import alike, cast, digits, number
from firesteel.sql.expressions.literals import literal
from firesteel.sql.expressions.terms import DOUBLE, LONG, NULL, Term, derive, with_shortcut
from firesteel.sql.refusals import Unsupported
from firesteel.sql.rules.base import each_row

_EXACT = Context(prec=100)
_IN_ARROW = {"+": pc.add, "-": pc.subtract, "*": pc.multiply}


def _operands(a: Term, b: Term) -> list[Term]:
    """Both in one type, unless the result is a decimal."""
    a, b = (cast(x, y.type) if x.type == NULL else x for x, y in ((a, b), (b, a)))
    a, b = number(a), number(b)
    kinds = (a.type, b.type)
    return [a, b] if any(map(is_decimal, kinds)) and not any(map(is_floating, kinds)) else alike([a, b])


def _digits(term: Term) -> tuple[int, int]:
    if isinstance(term.value, int):
        return len(str(abs(term.value))), 0
    return digits(term.type)


def decimal(whole: int, scale: int) -> pa.DataType:
    """Beyond 38 digits, the fraction gives way, but keeps six."""
    if whole + scale > 38:
        return pa.decimal128(38, max(38 - whole, min(scale, 6)))
    return pa.decimal128(max(whole + scale, 1), scale)


def _wide(term: Term) -> str:
    return f"CAST({term} AS DECIMAL(38,{digits(term.type)[1]}))"


def _plain(sign: str, a: Term, b: Term) -> Term:
    result = derive(f"{a} {sign} {b}", a.type, a, b)
    return with_shortcut(result, _IN_ARROW[sign], a, b) if a.type == DOUBLE else result


def null_where(flags: pa.Array, values: pa.Array) -> pa.Array:
    return pc.if_else(flags, None, values) if isinstance(flags, pa.Scalar) or flags.true_count else values


def _divided(a: pa.Array, b: pa.Array) -> pa.Array:
    return pc.divide(a, null_where(pc.equal(b, 0.0), b))


def sum_or_difference(sign: str) -> Callable[[Term, Term], Term]:
    def rule(a: Term, b: Term) -> Term:
        a, b = _operands(a, b)
        if not is_decimal(a.type) and not is_decimal(b.type):
            return _plain(sign, a, b)
        whole, scale = map(max, _digits(a), _digits(b))
        return derive(f"{_wide(a)} {sign} {_wide(b)}", decimal(whole + 1, scale), a, b, nullable=True)

    return rule


def multiply(a: Term, b: Term) -> Term:
    a, b = _operands(a, b)
    if not is_decimal(a.type) and not is_decimal(b.type):
        return _plain("*", a, b)
    whole, scale = map(sum, zip(_digits(a), _digits(b)))
    kind = decimal(whole + 1, scale)
    if whole + scale > 38 and scale > 24:  # DuckDB keeps all the fraction, which leaves no room for the rest.
        return each_row(_product, kind, a, b, literal(kind.scale), nullable=True)
    return derive(f"{_wide(a)} * {_wide(b)}", kind, a, b, nullable=True)


def _product(a: Decimal, b: Decimal, places: int) -> Decimal | None:
    result = Decimal(_rounded(_EXACT.multiply(a, b), places, ROUND_HALF_UP))
    return result if result.adjusted() < 38 - places else None


def divide(a: Term, b: Term) -> Term:
    a, b = number(a), number(b)
    kinds = (a.type, b.type)
    if any(map(is_floating, kinds)) or not any(map(is_decimal, kinds)):
        a, b = cast(a, DOUBLE), cast(b, DOUBLE)
        return with_shortcut(derive(f"{a} / nullif({b}, 0)", DOUBLE, a, b, nullable=True), _divided, a, b)
    (whole_a, scale_a), (whole_b, scale_b) = _digits(a), _digits(b)
    return quotient(a, b, decimal(whole_a + scale_b, max(6, scale_a + whole_b + scale_b + 1)))


def quotient(a: Term, b: Term, kind: pa.DataType) -> Term:
    """DuckDB divides decimals as doubles, so this divides their digits as integers, rounding half up."""
    top, bottom = (f"CAST(replace(CAST({x} AS VARCHAR), '.', '') AS HUGEINT)" for x in (a, b))
    shift = kind.scale - digits(a.type)[1] + digits(b.type)[1]
    top, bottom = f"({top} * 1{'0' * shift})", f"nullif({bottom} * 1{'0' * -shift}, 0)"
    whole = f"(2 * {top} + sign({top}) * abs({bottom})) // (2 * {bottom})"
    unit = f"CAST('{Decimal(1).scaleb(-kind.scale):f}' AS DECIMAL(38,{kind.scale}))"
    return derive(f"CAST({whole} AS DECIMAL(38,0)) * {unit}", kind, a, b, nullable=True)


def remainder(a: Term, b: Term) -> Term:
    a, b = _operands(a, b)
    kind = a.type
    if is_decimal(a.type) or is_decimal(b.type):
        (whole_a, scale_a), (whole_b, scale_b) = _digits(a), _digits(b)
        kind = decimal(min(whole_a, whole_b), max(scale_a, scale_b))
    # The sign of the divisor does not matter, and the smallest integer % -1 would overflow.
    divisor = f"CASE {b} WHEN 0 THEN NULL WHEN -1 THEN 1 ELSE {b} END"
    return derive(f"{a} % {divisor}", kind, a, b, nullable=True)


def positive_remainder(a: Term, b: Term) -> Term:
    rest, b = remainder(a, b), number(b)
    return derive(f"CASE WHEN {rest} < 0 THEN ({rest} + {b}) % {b} ELSE {rest} END", rest.type, rest, b)


def or_null(rule: Callable[[Term, Term], Term]) -> Callable[[Term, Term], Term]:
    """Null in place of an overflow."""

    def attempt(a: Term, b: Term) -> Term:
        result = rule(a, b)
        return derive(f"TRY({result})", result.type, result, nullable=True)

    return attempt


def whole_quotient(a: Term, b: Term) -> Term:
    if not is_integer(a.type) or not is_integer(b.type):
        raise Unsupported("`div` of anything but whole numbers")
    return derive(f"{cast(a, LONG)} // nullif({b}, 0)", LONG, a, b, nullable=True)


def same_type(template: str) -> Callable[[Term], Term]:
    def rule(x: Term) -> Term:
        x = number(x)
        return derive(template.format(x), x.type, x)

    return rule


def to_whole(function: str) -> Callable[[Term], Term]:
    def rule(x: Term) -> Term:
        x = number(x)
        if is_decimal(x.type):
            whole, scale = digits(x.type)
            return derive(f"{function}({x})", decimal(whole + bool(scale), 0), x, nullable=True)
        result = x if is_integer(x.type) else derive(f"{function}({x})", x.type, x)
        result = cast(result, LONG)
        return derive(result.sql, LONG, result, nullable=True)

    return rule


def _rounded_type(kind: pa.DataType, places: int) -> pa.DataType:
    if not is_decimal(kind):
        return kind
    whole, scale = digits(kind)
    kept = min(scale, max(places, 0))
    return pa.decimal128(min(max(whole + 1 + kept, 1 - places), 38), kept)


def _rounded(value: float | Decimal, places: int, mode: str) -> float | Decimal:
    if not math.isfinite(value) or -int(Decimal(str(value)).as_tuple().exponent) <= places:
        return value or type(value)(0)  # Spark has no -0.0 here.
    result = Decimal(str(value)).quantize(Decimal(1).scaleb(-places), mode, _EXACT)
    return result if isinstance(value, Decimal) else type(value)(result) + 0


def round_half_even(x: Term, places: Term) -> Term:
    return _round_in_python(x, places, ROUND_HALF_EVEN)


def _round_in_python(x: Term, places: Term, mode: str) -> Term:
    x, n = number(x), places.constant(int, "the places to round to")
    return each_row(_rounded, _rounded_type(x.type, n), x, places, literal(mode), nullable=True)


def round_half_up(x: Term, places: Term) -> Term:
    x, n = number(x), places.constant(int, "the places of `round`")
    if abs(n) > 15:
        return _round_in_python(x, places, ROUND_HALF_UP)
    if is_decimal(x.type):
        return derive(f"round({_wide(x)}, {n})", _rounded_type(x.type, n), x, nullable=True)
    if is_integer(x.type):
        return derive(f"round(CAST({x} AS DECIMAL(38,0)), {n})", x.type, x, nullable=True)
    # Spark rounds the shortest digits, so 2.675 goes up. That matters only near a tie, or for many digits.
    v = cast(x, DOUBLE)
    scaled = f"abs({v} * 1e{n})"
    exact = f"round(CAST(CAST({v} AS VARCHAR) AS DECIMAL(38,{20 if n >= 0 else 4})), {n})"
    sql = (
        f"CASE WHEN {scaled} < 1e11 AND abs({scaled} % 1 - 0.5) > 1e-4 THEN round({v}, {n}) + 0e0 "
        f"WHEN {scaled} < 1e17 THEN CAST(CAST({exact} AS VARCHAR) AS DOUBLE) ELSE {v} END"
    )
    return derive(sql, x.type, v, nullable=True)
