"""What the rules are made from."""

from collections.abc import Callable
from dataclasses import replace
from itertools import repeat
from typing import Any

import pyarrow as pa

from firesteel.sql.expressions.casts import given
from firesteel.sql.expressions.python_terms import of_values
from firesteel.sql.expressions.terms import Term, derive

Rule = Callable[..., Term]

NAN = "'nan'::DOUBLE"


class WrongCount(Exception):
    """A rule got too many arguments, or too few."""


def _taken(arguments: tuple[Term, ...], takes: list[pa.DataType]) -> list[Term]:
    if len(arguments) != len(takes):
        raise WrongCount
    return list(map(given, arguments, takes))


def templated(
    template: str, takes: list[pa.DataType], gives: pa.DataType, nullable: bool | None = None
) -> Rule:
    def rule(*arguments: Term) -> Term:
        terms = _taken(arguments, takes)
        return derive(template.format(*terms), gives, *terms, nullable=nullable)

    return rule


def by_row(
    function: Callable[..., Any], takes: list[pa.DataType], gives: pa.DataType, nullable: bool | None = None
) -> Rule:
    """For what DuckDB lacks, or does otherwise than Spark. The function needs a name of its own."""
    return lambda *arguments: each_row(function, gives, *_taken(arguments, takes), nullable=nullable)


def each_row(
    function: Callable[..., Any], kind: pa.DataType, *terms: Term, nullable: bool | None = None
) -> Term:
    """A Python function of each row's values, or null if one of them is."""
    varying = [place for place, term in enumerate(terms) if not term.is_constant] or [0]

    def computed(*arrays: pa.Array) -> pa.Array:
        columns = dict(zip(varying, arrays))
        rows = zip(
            *(columns[i].to_pylist() if i in columns else repeat(x.value) for i, x in enumerate(terms))
        )
        return pa.array([None if None in row else function(*row) for row in rows], kind)

    def once_for_each_text(texts: pa.Array) -> pa.Array:
        coded = texts.dictionary_encode()
        return computed(coded.dictionary).take(coded.indices)

    parts = [terms[place] for place in varying]
    run = once_for_each_text if [part.type for part in parts] == [pa.string()] else computed
    label = f"{function.__module__}.{function.__qualname__} {[x.is_constant and x.sql for x in terms]}"
    may_be_null = any(term.nullable for term in terms) if nullable is None else nullable
    return of_values(label, run, kind, *parts, nullable=may_be_null)


def nullable(term: Term) -> Term:
    """Spark declares many results nullable, whatever their arguments are."""
    return replace(term, nullable=True)
