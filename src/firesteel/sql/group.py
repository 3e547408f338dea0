"""`df.groupBy(...)`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import pyarrow as pa
from sqlglot import exp

from firesteel.core.errors import AnalysisException, IllegalArgumentException
from firesteel.core.schema import is_number
from firesteel.sql.column import Column, bound, tree_of
from firesteel.sql.dataframe import DataFrame
from firesteel.sql.dataframe.arguments import flat
from firesteel.sql.expressions.analysis import Scope
from firesteel.sql.expressions.casts import wrong_type
from firesteel.sql.expressions.dialect import Tree, call
from firesteel.sql.expressions.names import find
from firesteel.sql.map_order import as_spark_orders
from firesteel.sql.plan import pivots, selecting
from firesteel.sql.plan.relation import Relation
from firesteel.sql.refusals import UnsupportedMember

_NAMES = {"mean": "avg", "average": "avg", "std": "stddev", "size": "count"}


@dataclass(frozen=True, eq=False, repr=False)
class GroupedData:
    _relation: Relation
    _keys: list[Tree]
    _sets: list[Sequence[int]] | None = None  # of a rollup or a cube, as places among the keys
    _pivot: tuple[Tree, pa.Table] | None = None

    def agg(self, *exprs: Column | Mapping[str, str]) -> DataFrame:
        if not exprs:
            raise IllegalArgumentException("agg needs an aggregate, such as count('*').")
        trees = []
        for each in flat(exprs):
            if isinstance(each, Mapping):
                trees += [self._named_call(each[name], name) for name in as_spark_orders(each)]
            else:
                trees.append(tree_of(each))
        if self._pivot:
            return DataFrame(pivots.pivoted(self._relation, self._keys, *self._pivot, trees))
        return DataFrame(
            selecting.select(self._relation, self._keys + trees, group=self._keys, sets=self._sets)
        )

    def pivot(self, pivot_col: Column | str, values: Sequence[Any] | None = None) -> "GroupedData":
        self._check_plain("pivot")
        tree = tree_of(pivot_col)
        return replace(self, _pivot=(tree, pivots.pivot_values(self._relation, tree, values)))

    def applyInPandas(self, func: Callable[..., Any], schema: Any) -> DataFrame:
        from firesteel.sql.python.frames import apply_in_pandas

        self._check_plain("applyInPandas")
        return DataFrame(apply_in_pandas(self._relation, self._keys, func, schema))

    def apply(self, udf: Any) -> DataFrame:
        return self.applyInPandas(*udf.grouped_map())

    def _check_plain(self, method: str) -> None:
        if self._sets or self._pivot:
            raise AnalysisException(f"`{method}` must come straight after groupBy.")

    def count(self) -> DataFrame:
        return self.agg(Column(call("count", tree_of("*"))).alias("count"))

    def sum(self, *cols: str) -> DataFrame:
        return self._of_numbers("sum", cols)

    def avg(self, *cols: str) -> DataFrame:
        return self._of_numbers("avg", cols)

    mean = avg

    def min(self, *cols: str) -> DataFrame:
        return self._of_numbers("min", cols)

    def max(self, *cols: str) -> DataFrame:
        return self._of_numbers("max", cols)

    def _of_numbers(self, function: str, names: tuple[str, ...]) -> DataFrame:
        trees = list(map(self._argument, flat(names)))
        for term in map(Scope(self._relation).term, trees):
            if not is_number(term.type):
                raise wrong_type(term, "a number")
        trees = trees or [bound(each)._tree for each in self._relation.outputs if is_number(each.field.type)]
        return self.agg(*(Column(call(function, tree)) for tree in trees))

    def _argument(self, name: str) -> Tree:
        """Spark calls the sum of a struct's field `sum(s.a AS a)`, if the field is given by its name."""
        tree = tree_of(name)
        if tree.is_star or not isinstance(tree, exp.Column) or not (found := find(self._relation, tree)):
            return tree
        output, path = found
        if not path:
            return bound(output)._tree
        return Column(tree).alias(f"{Scope(self._relation).term(tree).name} AS {path[-1]}")._tree

    def _named_call(self, function: str, column: str) -> Tree:
        return call(_NAMES.get(function.lower(), function.lower()), self._argument(column))

    def __getattr__(self, name: str) -> NoReturn:
        raise UnsupportedMember(f"GroupedData.{name}")
