"""Comparisons, conditions and nulls."""

import math
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.types import is_floating, is_nested

from firesteel.core.errors import AnalysisException
from firesteel.core.schema import is_number
from firesteel.sql.expressions.call_names import infix
from firesteel.sql.expressions.casts import alike, cast, comparable, given, number
from firesteel.sql.expressions.literals import literal
from firesteel.sql.expressions.ordering import ranked, sorted_list
from firesteel.sql.expressions.padding import evened
from firesteel.sql.expressions.python_terms import in_python
from firesteel.sql.expressions.terms import BOOLEAN, DOUBLE, NULL, STRING, Term, derive
from firesteel.sql.plan import duck
from firesteel.sql.plan.constants import fixed_scalar
from firesteel.sql.rules.base import Rule, templated
from firesteel.sql.rules.intervals import lengths
from firesteel.sql.types import simple_name

_FEW_CHOICES = 200


def _compare(sign: str, nullable: bool | None = None) -> Rule:
    def rule(a: Term, b: Term) -> Term:
        is_equality = sign in ("=", "IS NOT DISTINCT FROM")
        if is_equality and BOOLEAN in (a.type, b.type) and any(is_number(x.type) for x in (a, b)):
            a, b = (cast(x, y.type) if x.type == BOOLEAN else x for x, y in ((a, b), (b, a)))
        a, b = comparable(*lengths(*evened([a, b])))
        left, right = (x.sql if is_equality else ranked(x.sql, x.type) for x in (a, b))
        return derive(f"{left} {sign} {right}", BOOLEAN, a, b, nullable=nullable)

    return rule


def _in(x: Term, *choices: Term) -> Term:
    x, *rest = alike(evened([x, *choices]))
    if len(rest) > _FEW_CHOICES and duck.type_sql(x.type) and not any(choice.inputs for choice in rest):
        return _looked_up(x, rest)
    sql = f"{x} IN ({', '.join(map(str, rest))})" if rest else f"CASE WHEN {x} IS NOT NULL THEN false END"
    return derive(sql, BOOLEAN, x, *rest)


def _looked_up(x: Term, choices: list[Term]) -> Term:
    """DuckDB would try the choices one by one. Arrow finds them by their hash."""

    def plain(values: pa.Array) -> pa.Array:
        """With one zero and one NaN."""
        if not is_floating(x.type):
            return values
        return pc.if_else(pc.is_nan(values), math.nan, pc.add(values.cast(DOUBLE), 0.0))

    def run(values: pa.Array) -> pa.Array:
        found = pc.is_in(plain(values), known)
        return pc.if_else(values.is_valid(), pc.or_kleene(found, otherwise), None)

    listed = derive(f"[{', '.join(map(str, choices))}]", pa.list_(x.type))
    known = plain(fixed_scalar(listed, "a choice").values)
    otherwise = pa.scalar(None if known.null_count else False, BOOLEAN)
    nullable = any(term.nullable for term in (x, *choices))
    return replace(in_python(x, f"in {listed}", run, BOOLEAN), nullable=nullable)


def _case(*parts: Term) -> Term:
    """Conditions and values in turn, then perhaps the value for when none holds."""
    conditions = [given(part, BOOLEAN) for part in parts[:-1:2]]
    values = alike([*parts[1::2], parts[-1] if len(parts) % 2 else literal(None)])
    branches = " ".join(f"WHEN {condition} THEN {value}" for condition, value in zip(conditions, values))
    nullable = any(value.nullable for value in values)
    return derive(
        f"CASE {branches} ELSE {values[-1]} END", values[0].type, *conditions, *values, nullable=nullable
    )


def _first_of(function: str) -> Rule:
    """For functions that pass over nulls."""

    def rule(first: Term, *rest: Term) -> Term:
        terms = alike([first, *rest])
        if function != "coalesce" and len({x.type == STRING for x in (first, *rest) if x.type != NULL}) > 1:
            raise AnalysisException(f"{function} cannot compare text with other types. Cast its arguments.")
        listed, kind = ", ".join(map(str, terms)), terms[0].type
        sql = f"{function}({listed})"
        if function != "coalesce" and is_nested(kind):
            sql = sorted_list(f"[{listed}]", kind, "ASC" if function == "least" else "DESC", "LAST") + "[1]"
        return derive(sql, kind, *terms, nullable=all(term.nullable for term in terms))

    return rule


def _nanvl(a: Term, b: Term) -> Term:
    kind = a.type if is_floating(a.type) and b.type in (a.type, NULL) else DOUBLE
    a, b = (cast(number(x), kind) for x in (a, b))
    return derive(f"CASE WHEN isnan({a}) THEN {b} ELSE {a} END", a.type, a, b)


RULES: dict[str, Rule] = {
    "=": _compare("="),
    "<=>": _compare("IS NOT DISTINCT FROM", nullable=False),
    "<": _compare("<"),
    "<=": _compare("<="),
    ">": _compare(">"),
    ">=": _compare(">="),
    "and": templated("{0} AND {1}", [BOOLEAN, BOOLEAN], BOOLEAN),
    "or": templated("{0} OR {1}", [BOOLEAN, BOOLEAN], BOOLEAN),
    "not": templated("NOT {0}", [BOOLEAN], BOOLEAN),
    "in": _in,
    "case": _case,
    "if": lambda condition, yes, no: _case(condition, yes, no),
    "isnull": lambda x: derive(f"{x} IS NULL", BOOLEAN, x, nullable=False),
    "isnotnull": lambda x: derive(f"{x} IS NOT NULL", BOOLEAN, x, nullable=False),
    "isnan": templated("coalesce(isnan({0}), false)", [DOUBLE], BOOLEAN, nullable=False),
    "coalesce": _first_of("coalesce"),
    "greatest": _first_of("greatest"),
    "least": _first_of("least"),
    "nanvl": _nanvl,
    "nvl2": lambda x, yes, no: _case(RULES["isnotnull"](x), yes, no),
    "typeof": lambda x: literal(simple_name(x.type)),
    "nullif": lambda a, b: _case(_compare("=")(a, b), literal(None), a),
}

SYNONYMS = {"equal_null": "<=>", "ifnull": "coalesce", "nvl": "coalesce"}
NAMES = {
    **infix("= <=> < <= > >= AND OR"),
    "case": lambda *parts: (
        "CASE"
        + "".join(f" WHEN {a} THEN {b}" for a, b in zip(parts[::2], parts[1::2]))
        + f" ELSE {parts[-1]}" * (len(parts) % 2)
        + " END"
    ),
    "in": lambda x, *choices: f"({x} IN ({', '.join(choices)}))",
    "not": "(NOT {0})",
    "isnull": "({0} IS NULL)",
    "isnotnull": "({0} IS NOT NULL)",
    "if": "(IF({all}))",
}
