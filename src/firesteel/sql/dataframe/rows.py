"""Choosing and ordering rows."""

from collections.abc import Sequence
from operator import index
from typing import TYPE_CHECKING, Any, Self

from firesteel.core.errors import AnalysisException, IllegalArgumentException, shown
from firesteel.core.operations import random_share
from firesteel.sql.dataframe.arguments import ColumnOrName, fixed_seed, flat, shares_of
from firesteel.sql.dataframe.columns import Columns
from firesteel.sql.lazy import LazyModule
from firesteel.sql.plan.cache import steady

if TYPE_CHECKING:
    from firesteel.sql import column
    from firesteel.sql.column import Column
    from firesteel.sql.expressions import dialect
    from firesteel.sql.plan import operators, sorting
else:
    column = LazyModule("firesteel.sql.column")
    dialect = LazyModule("firesteel.sql.expressions.dialect")
    operators = LazyModule("firesteel.sql.plan.operators")
    sorting = LazyModule("firesteel.sql.plan.sorting")


class Rows(Columns):
    def filter(self, condition: ColumnOrName) -> Self:
        tree = dialect.parse(condition) if isinstance(condition, str) else column.tree_of(condition)
        return type(self)(operators.where(self._relation, tree))

    where = filter

    def randomSplit(self, weights: Sequence[float], seed: int | None = None) -> list[Self]:
        seed, shares = fixed_seed(seed), shares_of(weights)
        rows = steady(self._relation)
        return [type(self)(rows.apply([random_share(seed, "randomSplit", *share)])) for share in shares]

    def sample(self, withReplacement: Any = None, fraction: Any = None, seed: int | None = None) -> Self:
        if withReplacement is not None and not isinstance(withReplacement, bool):  # sample(0.1, 42)
            withReplacement, fraction, seed = False, withReplacement, seed if fraction is None else fraction
        if fraction is None or not 0 <= fraction <= (1e9 if withReplacement else 1):
            raise IllegalArgumentException(
                f"the fraction is {shown(fraction)}. Pass one from 0 to 1, or more with withReplacement=True."
            )
        relation, seed = self._relation, fixed_seed(seed)
        if withReplacement:
            from firesteel.sql.plan.resampling import with_replacement

            draw = with_replacement(seed, fraction)
            relation = relation.noting("sample", fraction=float(fraction), seed=seed, withReplacement=True)
        else:
            draw = random_share(seed, "sample", 0.0, fraction)
        return type(self)(steady(relation.apply([draw])))

    def limit(self, num: int) -> Self:
        if num < 0:
            raise AnalysisException(f"the limit is {num}. It cannot be negative.")
        return type(self)(self._relation.limit(index(num)))

    def offset(self, num: int) -> Self:
        if num < 0:
            raise AnalysisException(f"the offset is {num}. It cannot be negative.")
        return type(self)(operators.skip(self._relation, index(num)))

    def orderBy(self, *cols: Any, ascending: bool | Sequence[bool] = True) -> Self:
        keys = [self._key(key) for key in flat(cols)]
        rising = ascending if isinstance(ascending, Sequence) else [ascending] * len(keys)
        if not keys or len(rising) != len(keys):
            raise IllegalArgumentException("orderBy needs a column or more, and one `ascending` for each.")
        trees = [(key if up else key.desc())._tree for key, up in zip(keys, rising)]
        return type(self)(sorting.order_by(self._relation, trees))

    sort = sortWithinPartitions = orderBy  # All the rows are one partition.

    def _key(self, key: "ColumnOrName | int") -> "Column":
        if not isinstance(key, int):
            return column.Column(column.tree_of(key))
        if not 1 <= key <= len(self.columns):
            raise AnalysisException(
                f"there is no column number {key}. Pass one from 1 to {len(self.columns)}."
            )
        return self[key - 1]

    def distinct(self) -> Self:
        return type(self)(operators.distinct(self._relation))

    def dropDuplicates(self, subset: str | Sequence[str] | None = None) -> Self:
        """Keeps the first of the rows that agree in the columns named, or in all."""
        relation, names = self._relation, [subset] if isinstance(subset, str) else subset
        keys = (
            relation.outputs if names is None else [key for name in names for key in relation.all_named(name)]
        )
        return type(self)(operators.drop_duplicates(relation, keys))

    drop_duplicates = dropDuplicates
