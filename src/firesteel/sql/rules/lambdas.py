"""Functions that apply an expression to the items of arrays, all of a block's at once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pyarrow as pa

from firesteel.core.block import Block
from firesteel.core.errors import AnalysisException, shown
from firesteel.sql.expressions.casts import alike, cast, given
from firesteel.sql.expressions.items import Formula, Items, items_at, lengths_of, list_type, variable
from firesteel.sql.expressions.python_terms import of_values
from firesteel.sql.expressions.terms import BOOLEAN, INT, Term, derive
from firesteel.sql.rules.base import Rule
from firesteel.sql.rules.nested import listed


@dataclass
class Lambda:
    """An argument such as `x -> x + 1`. Its body is analysed once its variables have types."""

    names: Sequence[str]
    body: Callable[[Mapping[str, Term]], Term]
    name: str = "lambda"

    def __call__(self, *variables: Term) -> Term:
        term = self.body({name.lower(): each for name, each in zip(self.names, variables)})
        used = [term, *variables[: len(self.names)]]
        self.name = f"lambdafunction({', '.join(each.name for each in used)})"
        return term


def _taking(function: Lambda | Term, *counts: int) -> Lambda:
    if not isinstance(function, Lambda) or len(function.names) not in counts:
        wanted = " or ".join(map(str, counts))
        raise AnalysisException(f"{shown(function.name)} must be a function with {wanted} arguments.")
    return function


def _mapped(arrays: Sequence[Term], function: Callable[..., Term]) -> Term:
    """The function gets an item of each array, then their place."""
    fields = [listed(array).type.value_field for array in arrays]
    variables = [*(variable(f.type, f.nullable or len(arrays) > 1) for f in fields), variable(INT, False)]
    formula = Formula(function(*variables), variables)
    kind = list_type(formula.term.type, formula.term.nullable)

    def run(block: Block, *lists: pa.Array) -> pa.Array:
        present = np.logical_and.reduce([each.is_valid().to_numpy(zero_copy_only=False) for each in lists])
        items = Items(reduce(np.maximum, map(lengths_of, lists)) * present)
        values = [items_at(each, items.rows, items.places) for each in lists]
        return items.packed(formula(block, items.rows, *values, pa.array(items.places, INT)), kind, *lists)

    return formula.used(run, kind, any(array.nullable for array in arrays), *arrays)


def each_item(array: Term, function: Callable[[Term], Term]) -> Term:
    return _mapped([array], lambda item, place: function(item.named(array.name)))


def _flags(array: Term, test: Lambda) -> Term:
    return _mapped([array], lambda *variables: given(test(*variables), BOOLEAN))


def _filter(array: Term, test: Lambda) -> Term:
    def run(lists: pa.Array, flags: pa.Array) -> pa.Array:
        kept = flags.flatten().fill_null(False).to_numpy(zero_copy_only=False)
        counts = np.bincount(Items(lengths_of(lists)).rows[kept], minlength=len(lists))
        return Items(counts).packed(lists.flatten().filter(kept), array.type, lists)

    array = array.stored()
    flags = _flags(array, _taking(test, 1, 2))
    return of_values("filter", run, array.type, array, flags, nullable=array.nullable)


def _quantifier(decisive: bool) -> Rule:
    def rule(array: Term, test: Lambda) -> Term:
        x = _flags(array, _taking(test, 1))
        sql = f"CASE WHEN list_contains({x}, {decisive}) THEN {decisive} "
        sql += f"WHEN list_count({x}) = len({x}) THEN {not decisive} END"
        return derive(sql, BOOLEAN, x, nullable=x.nullable or x.type.value_field.nullable)

    return rule


def _aggregate(array: Term, start: Term, merge: Lambda, finish: Lambda) -> Term:
    field = listed(array).type.value_field
    total, item = variable(start.type, True), variable(field.type, field.nullable)
    if (kind := alike([total, _taking(merge, 2)(total, item)])[0].type) != start.type:
        start, total = cast(start, kind), variable(kind, True)  # Spark refuses 0 as the start for doubles.
    formula = Formula(cast(merge(total, item), kind), [total, item])

    def run(block: Block, lists: pa.Array, totals: pa.Array) -> pa.Array:
        lengths, rows = lengths_of(lists), np.arange(len(lists))
        ended, results = [], []
        for place in range(lengths.max() + 1):
            goes_on = lengths[rows] > place
            ended.append(rows[~goes_on])
            results.append(totals.filter(~goes_on))
            rows = rows[goes_on]
            totals = formula(
                block, rows, totals.filter(goes_on), items_at(lists, rows, np.full(len(rows), place))
            )
        return pa.concat_arrays(results).take(np.argsort(np.concatenate(ended)))

    array = array.stored()
    result = _taking(finish, 1)(formula.used(run, kind, True, array, start).named(total.name))
    return derive(f"CASE WHEN {array} IS NOT NULL THEN {result} END", result.type, array, result)


def _aggregate_rule(array: Term, start: Term, merge: Lambda, finish: Lambda | None = None) -> Term:
    return _aggregate(array, start, merge, finish or Lambda(["x"], lambda variables: variables["x"]))


def _folding(name: str) -> Callable[..., str]:
    same = "lambdafunction(namedlambdavariable(), namedlambdavariable())"
    return lambda array, start, merge, finish=same: f"{name}({array}, {start}, {merge}, {finish})"


RULES: dict[str, Rule] = {
    "aggregate": _aggregate_rule,
    "exists": _quantifier(True),
    "filter": _filter,
    "forall": _quantifier(False),
    "transform": lambda array, function: _mapped([array], _taking(function, 1, 2)),
    "zip_with": lambda left, right, function: _mapped([left, right], _taking(function, 2)),
}
SYNONYMS = {"reduce": "aggregate"}
NAMES = {name: _folding(name) for name in ("aggregate", "reduce")}
