"""Arithmetic operators, mathematical functions and random numbers."""

import math
import secrets

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from firesteel.core.random import uniform
from firesteel.sql.expressions.call_names import BY_RULE, in_capitals, infix
from firesteel.sql.expressions.casts import given
from firesteel.sql.expressions.python_terms import from_keys, of_values
from firesteel.sql.expressions.terms import DOUBLE, INT, LONG, Term, with_shortcut
from firesteel.sql.rules import arithmetic
from firesteel.sql.rules.base import NAN, Rule, WrongCount, by_row, templated
from firesteel.sql.rules.intervals import or_of_times, or_scaled


def _math(template: str) -> Rule:
    return templated(template, [DOUBLE], DOUBLE, nullable=True)


def _within(function: str, domain: str, otherwise: str) -> Rule:
    """DuckDB raises an error outside a function's domain."""
    inside = f"{function}(CASE WHEN {domain} THEN {{0}} END)"
    return _math(f"coalesce({inside}, CASE WHEN {{0}} IS NOT NULL THEN {otherwise} END)")


def _logarithm(function: str) -> Rule:
    in_sql = _math(f"{function}(CASE WHEN {{0}} > 0 THEN {{0}} END)")

    def in_arrow(x: pa.Array) -> pa.Array:
        return pc.call_function(function, [arithmetic.null_where(pc.less_equal(x, 0.0), x)])

    return lambda x: with_shortcut(in_sql(x), in_arrow, given(x, DOUBLE))


def _in_numpy(function: np.ufunc, above: float | None = None) -> Rule:
    """For what DuckDB lacks, and a formula would get wrong near zero."""

    def run(*arrays: pa.Array) -> pa.Array:
        numbers = [values.to_numpy(zero_copy_only=False) for values in arrays]
        nulls = np.any([values.is_null().to_numpy(zero_copy_only=False) for values in arrays], axis=0)
        with np.errstate(all="ignore"):
            return pa.array(
                function(*numbers), mask=nulls if above is None else nulls | (numbers[0] <= above)
            )

    def rule(*arguments: Term) -> Term:
        if len(arguments) != function.nin:
            raise WrongCount
        terms = [given(x, DOUBLE) for x in arguments]
        may_be_null = len(terms) == 1 or any(x.nullable for x in terms)
        return of_values(function.__name__, run, DOUBLE, *terms, nullable=may_be_null)

    return rule


def _inverse(function: str) -> Rule:
    return lambda x: _math("1 / {0}")(RULES[function](x))


def _factorial(n: int) -> int | None:
    return math.factorial(n) if 0 <= n <= 20 else None


def _bucket(value: float, low: float, high: float, count: int) -> int | None:
    if count < 1 or value != value or low == high or not (math.isfinite(low) and math.isfinite(high)):
        return None
    if low > high:
        value, low, high = -value, -low, -high
    return 0 if value < low else count + 1 if value >= high else int(count * (value - low) / (high - low)) + 1


def _log(first: Term, x: Term | None = None) -> Term:
    ln = _logarithm("ln")
    return ln(first) if x is None else templated("{1} / {0}", [DOUBLE, DOUBLE], DOUBLE)(ln(first), ln(x))


def _rand(seed: Term) -> Term:
    fixed = seed.constant(int, "the seed")
    return from_keys(f"rand({fixed})", lambda keys: uniform(keys, fixed, "rand"))


def _randn(seed: Term) -> Term:
    fixed = seed.constant(int, "the seed")

    def normal(keys: np.ndarray) -> np.ndarray:
        radius = np.sqrt(-2 * np.log1p(-uniform(keys, fixed, "randn radius")))
        return radius * np.cos(2 * np.pi * uniform(keys, fixed, "randn angle"))

    return from_keys(f"randn({fixed})", normal)


# C answers 1 for these, and Java NaN.
_POWER = f"CASE WHEN abs({{0}}) = 1 AND NOT isfinite({{1}}) THEN {NAN} ELSE pow({{0}}, {{1}}) END"


RULES: dict[str, Rule] = {
    "+": or_of_times("+", arithmetic.sum_or_difference("+")),
    "-": or_of_times("-", arithmetic.sum_or_difference("-")),
    "*": or_scaled(arithmetic.multiply),
    "/": arithmetic.divide,
    "%": arithmetic.remainder,
    "div": arithmetic.whole_quotient,
    "pmod": arithmetic.positive_remainder,
    "try_add": arithmetic.or_null(arithmetic.sum_or_difference("+")),
    "try_subtract": arithmetic.or_null(arithmetic.sum_or_difference("-")),
    "try_multiply": arithmetic.or_null(arithmetic.multiply),
    "try_divide": arithmetic.or_null(arithmetic.divide),
    "positive": arithmetic.same_type("{0}"),
    "negative": arithmetic.same_type("-{0}"),
    "abs": arithmetic.same_type("abs({0})"),
    "ceil": arithmetic.to_whole("ceil"),
    "floor": arithmetic.to_whole("floor"),
    "round": arithmetic.round_half_up,
    "bround": arithmetic.round_half_even,
    "rint": _in_numpy(np.rint),
    "factorial": by_row(_factorial, [INT], LONG, nullable=True),
    "width_bucket": by_row(_bucket, [DOUBLE, DOUBLE, DOUBLE, LONG], LONG, nullable=True),
    "hypot": _in_numpy(np.hypot),
    "signum": _math("CASE WHEN isnan({0}) OR {0} = 0 THEN {0} ELSE sign({0}) END"),
    "sqrt": _within("sqrt", "{0} >= 0", NAN),
    "cbrt": _math("cbrt({0})"),
    "exp": _math("exp({0})"),
    "expm1": _in_numpy(np.expm1),
    "power": templated(_POWER, [DOUBLE, DOUBLE], DOUBLE),
    "ln": _logarithm("ln"),
    "log": _log,
    "log2": _logarithm("log2"),
    "log10": _logarithm("log10"),
    "log1p": _in_numpy(np.log1p, above=-1),
    "sin": _within("sin", "isfinite({0})", NAN),
    "cos": _within("cos", "isfinite({0})", NAN),
    "tan": _within("tan", "isfinite({0})", NAN),
    "asin": _within("asin", "abs({0}) <= 1", NAN),
    "acos": _within("acos", "abs({0}) <= 1", NAN),
    "atan": _math("atan({0})"),
    "atan2": templated("atan2({0} + 0e0, {1} + 0e0)", [DOUBLE, DOUBLE], DOUBLE),
    "cot": _inverse("tan"),
    "sec": _inverse("cos"),
    "csc": _inverse("sin"),
    "sinh": _in_numpy(np.sinh),
    "cosh": _in_numpy(np.cosh),
    "asinh": _in_numpy(np.arcsinh),
    "acosh": _in_numpy(np.arccosh),
    "atanh": _in_numpy(np.arctanh),
    "tanh": _math("tanh({0})"),
    "degrees": _math("degrees({0})"),
    "radians": _math("radians({0})"),
    "pi": templated("pi()", [], DOUBLE),
    "e": templated("exp(1)", [], DOUBLE),
    "rand": _rand,
    "randn": _randn,
}

SYNONYMS = {"ceiling": "ceil", "mod": "%", "pow": "power", "sign": "signum"}
DEFAULTS = {
    "rand": {0: lambda: secrets.randbits(63)},
    "randn": {0: lambda: secrets.randbits(63)},
    "round": {1: 0},
    "bround": {1: 0},
}
NAMES = {
    **in_capitals("acos asin atan atan2 cbrt ceil cos degrees exp expm1 floor log10 log1p log2 pi power"),
    **in_capitals("radians signum sin sqrt tan tanh e hypot cot sec csc sinh cosh asinh acosh atanh"),
    **infix("/ % div"),
    **dict.fromkeys("+-*", BY_RULE),
    "positive": "(+ {0})",
    "log": lambda *x: f"LOG({'E(), ' * (len(x) == 1)}{', '.join(x)})",
}
