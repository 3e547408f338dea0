"""`df.na`: null, and NaN among numbers."""

import warnings
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.core.block import Block
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.schema import Field, is_number
from firesteel.sql.column import tree_of
from firesteel.sql.dataframe import DataFrame
from firesteel.sql.dataframe.arguments import flat
from firesteel.sql.expressions.analysis import Scope
from firesteel.sql.expressions.casts import cast
from firesteel.sql.expressions.entries import Item
from firesteel.sql.expressions.function_table import apply
from firesteel.sql.expressions.literals import literal
from firesteel.sql.expressions.terms import DOUBLE, NULL, Term
from firesteel.sql.plan.fusion.steps import Sieve
from firesteel.sql.plan.operators import computed, project
from firesteel.sql.plan.relation import Output


class DataFrameNaFunctions:
    def __init__(self, frame: DataFrame) -> None:
        self._relation = frame._relation

    def drop(
        self, how: str = "any", thresh: int | None = None, subset: str | Sequence[str] | None = None
    ) -> DataFrame:
        if how not in ("any", "all"):
            raise IllegalArgumentException(f"`how` is {shown(how)}. Choose 'any' or 'all'.")
        scope, names = Scope(self._relation), [subset] if isinstance(subset, str) else subset
        terms = (
            map(Term.of, self._relation.outputs) if names is None else map(scope.term, map(tree_of, names))
        )
        relation, stored = computed(self._relation, terms)
        fields = [term.inputs[term.slot] for term in stored]
        fewest = thresh if thresh is not None else len(fields) if how == "any" else 1

        def run(block: Block) -> Block:  # Not in SQL, so that a Matrix stays as it is.
            present = np.full(len(block), len(fields))
            for field in fields:
                if pa.types.is_floating(field.type):
                    present -= np.isnan(block.numbers(field.name))
                elif (nulls := block.nulls(field.name)) is not None:
                    present -= nulls
            return block.filter(present >= fewest)

        inputs = tuple(field.name for field in fields)
        relation = relation.noting("dropna", columns=[term.name for term in stored], atLeast=int(fewest))
        return DataFrame(relation.then([Sieve(inputs, (), run, drops_rows=True)]))

    def fill(self, value: Any, subset: str | Sequence[str] | None = None) -> DataFrame:
        """One value fills the columns of its own kind. A dict gives a value for each column."""
        if isinstance(value, Mapping):
            fills = {_identity(self._relation.find(name)): _value(each) for name, each in value.items()}
        else:
            filler = _filler(value)
            fills = dict.fromkeys(self._suiting(filler, subset), filler)
        items = [_filled(output, fills.get(_identity(output))) for output in self._relation.outputs]
        return DataFrame(project(self._relation, items))

    def replace(
        self, to_replace: Any, value: Any = ..., subset: str | Sequence[str] | None = None
    ) -> DataFrame:
        """Values are replaced in the columns of their own kind. None stands for null."""
        pairs = [
            (_filler(old), literal(None) if new is None else _filler(new))
            for old, new in _pairs(to_replace, value)
        ]
        if len({_kind(term.type) for pair in pairs for term in pair if term.type != NULL}) > 1:
            raise IllegalArgumentException(
                f"{shown(to_replace)} and what replaces it must be all numbers, all text or all bools. "
                "Replace each kind in a call of its own, or cast the column."
            )
        chosen = self._suiting(pairs[0][0], subset) if pairs else set()
        items = [
            _replaced(output, pairs if _identity(output) in chosen else [])
            for output in self._relation.outputs
        ]
        return DataFrame(project(self._relation, items))

    def _suiting(self, value: Term, subset: str | Sequence[str] | None) -> set[tuple[str, str]]:
        return {
            _identity(each)
            for each in self._relation.chosen(subset)
            if _kind(each.field.type) == _kind(value.type)
        }


def _identity(output: Output) -> tuple[str, str]:
    """After a join, columns may share a name. After a select, they may share a slot."""
    return output.field.name, output.slot


def _kind(kind: pa.DataType) -> pa.DataType:
    return DOUBLE if is_number(kind) else kind


def _pairs(old: Any, new: Any) -> list[tuple[Any, Any]]:
    if isinstance(old, Mapping):
        if new is not ... and new is not None:
            warnings.warn(f"`to_replace` is a dict, so the value {shown(new)} is not used.", stacklevel=3)
        return list(old.items())
    if new is ...:
        raise IllegalArgumentException(f"nothing was given to replace {shown(old)}. Pass a value, or None.")
    olds = flat([old])
    news = new if isinstance(new, list | tuple) else [new] * len(olds)
    if len(olds) != len(news):
        raise IllegalArgumentException(
            f"{len(olds)} values cannot be replaced by {len(news)}. Pass one for each."
        )
    return list(dict(zip(olds, news)).items())


def _replaced(output: Output, pairs: list[tuple[Term, Term]]) -> Item:
    term = Term.of(output)
    if not pairs:
        return Item.of(output)
    branches = [part for old, new in pairs for part in (apply("=", [term, old]), cast(new, term.type))]
    term = apply("case", [*branches, term])
    return Item(term, Field(output.field.name, term.type, term.nullable))


def _filler(value: Any) -> Term:
    """Spark makes a whole number a double, which shows in nullability. We do too, if it stays exact."""
    return _value(float(value) if type(value) is int and abs(value) < 1 << 53 else value)


def _value(value: Any) -> Term:
    if not isinstance(value, Real | str | np.bool_):
        raise IllegalArgumentException(f"{shown(value)} is not a plain value. Pass a number, text or a bool.")
    return literal(value)


def _filled(output: Output, filler: Term | None) -> Item:
    term, kind = Term.of(output), output.field.type
    if filler is None:
        return Item.of(output)
    if pa.types.is_floating(kind):
        term = apply("nanvl", [term, cast(literal(None), kind)])
    term = apply("coalesce", [term, cast(filler, kind)])
    return Item(term, Field(output.field.name, kind, term.nullable))
