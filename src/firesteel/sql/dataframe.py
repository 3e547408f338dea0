"""The embedded DataFrame. Each method builds a new relation; rows move only when they are asked for."""

import copy
import math
import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, TypeAlias

import pyarrow as pa

from firesteel.core.block import Block
from firesteel.core.errors import AnalysisException, IllegalArgumentException, shown, suggestion
from firesteel.core.operations import Operation, random_share
from firesteel.core.schema import Field, Schema
from firesteel.core.spark_schema import with_spark_schema
from firesteel.sql.cache import Cache
from firesteel.sql.lazy import LazyModule
from firesteel.sql.refusals import Unsupported, UnsupportedMember
from firesteel.sql.relation import Relation
from firesteel.sql.row import Row, named_row
from firesteel.sql.types import StructType, simple_name, to_struct_type
from firesteel.sql.values import to_python

if TYPE_CHECKING:
    import pandas as pd

    from firesteel.sql import column, dialect, display, group, missing, operators, session, statements
    from firesteel.sql.column import Column
else:
    column, dialect, display, group, missing, operators, session, statements = (
        LazyModule(f"firesteel.sql.{name}")
        for name in ("column", "dialect", "display", "group", "missing", "operators", "session", "statements")
    )

ColumnOrName: TypeAlias = "Column | str"

views: dict[str, "DataFrame"] = {}

_LACKING = frozenset(
    """alias approxQuantile checkpoint colRegex corr cov createGlobalTempView createOrReplaceGlobalTempView
    crossJoin crosstab cube exceptAll explain foreach foreachPartition
    freqItems hint intersect intersectAll join localCheckpoint mapInArrow mapInPandas melt offset pandas_api
    randomSplitAsList repartitionByRange replace rollup sampleBy sortWithinPartitions stat storageLevel
    subtract to toJSON unpivot write writeStream writeTo""".split()  # noqa: SIM905
)


def flat(items: Sequence[Any]) -> list[Any]:
    """Arguments that may be given one by one, or as one list."""
    return list(items[0]) if len(items) == 1 and isinstance(items[0], list | tuple | set) else list(items)


class DataFrame:
    def __init__(self, relation: Relation) -> None:
        self._relation = relation
        self._cache: Cache | None = None

    # What the engine uses.

    @property
    def _schema(self) -> Schema:
        return self._relation.schema

    def _blocks(self, columns: Sequence[str]) -> Iterator[Block]:
        slots = {name: self._relation.find(name).slot for name in columns}
        return (
            Block({name: block.columns[slot] for name, slot in slots.items()}, block.keys)
            for block in self._relation.blocks(list(slots.values()))
        )

    def _apply(self, operations: Sequence[Operation]) -> "DataFrame":
        return DataFrame(self._relation.apply(operations))

    def _query(self, statement: str) -> "DataFrame":
        def view(name: str) -> Relation:
            return (self if name.upper() == "__THIS__" else self.sparkSession.table(name))._relation

        return DataFrame(statements.run(statement, view))

    # Columns and their types.

    @property
    def sparkSession(self) -> "session.SparkSession":
        return session.SparkSession.builder.getOrCreate()

    @property
    def schema(self) -> StructType:
        return copy.deepcopy(to_struct_type(self._schema))  # The user may edit its metadata.

    @property
    def columns(self) -> list[str]:
        return self._schema.names

    @property
    def dtypes(self) -> list[tuple[str, str]]:
        return [(field.name, simple_name(field.type)) for field in self._schema]

    def printSchema(self, level: int | None = None) -> None:
        print(display.schema_tree(self.schema, level))

    def __repr__(self) -> str:
        return f"DataFrame[{', '.join(f'{name}: {kind}' for name, kind in self.dtypes)}]"

    def __getitem__(self, item: Any) -> Any:
        if isinstance(item, list | tuple):
            return self.select(*item)
        if isinstance(item, int):
            return column.bound(self._relation.outputs[item])
        if not isinstance(item, str):
            return self.filter(item)
        if item in self._schema:
            return column.bound(self._relation.find(item).named(item.strip("`")))
        self.select(item)  # A wrong name fails here, not where the column is used.
        return column.named(item)

    def __getattr__(self, name: str) -> "Column":
        if name.startswith("__") or name == "_relation":
            raise AttributeError(name)
        if name in self.columns:
            return self[name]
        if name in _LACKING:
            raise UnsupportedMember(f"DataFrame.{name}")
        known = [*self.columns, *(member for member in dir(DataFrame) if member[0] != "_")]
        raise AttributeError(f"the frame has no column or method {shown(name)}. {suggestion(name, known)}")

    # Projections.

    def select(self, *cols: Any) -> "DataFrame":
        relation, items = self._relation, flat(cols)
        if all(
            isinstance(item, str) and item != "*" and "``" not in item and item in relation.schema
            for item in items
        ):
            return DataFrame(relation.showing(relation.find(name).named(name.strip("`")) for name in items))
        return DataFrame(operators.select(relation, map(column.tree_of, items)))

    def selectExpr(self, *expr: str | list[str]) -> "DataFrame":
        return DataFrame(operators.select(self._relation, map(dialect.parse, flat(expr))))

    def withColumn(self, colName: str, col: "Column") -> "DataFrame":
        return self.withColumns({colName: col})

    def withColumns(self, colsMap: Mapping[str, "Column"]) -> "DataFrame":
        for name, value in colsMap.items():
            if not isinstance(value, column.Column):
                raise IllegalArgumentException(
                    f"column {shown(name)} must be a Column, not {shown(value)}. Wrap it in lit() or col()."
                )
        return DataFrame(operators.with_columns(self._relation, {n: c._tree for n, c in colsMap.items()}))

    def withColumnRenamed(self, existing: str, new: str) -> "DataFrame":
        return self.toDF(*(new if name.lower() == existing.lower() else name for name in self.columns))

    def withColumnsRenamed(self, colsMap: Mapping[str, str]) -> "DataFrame":
        frame = self
        for existing, new in colsMap.items():
            frame = frame.withColumnRenamed(existing, new)
        return frame

    def withMetadata(self, columnName: str, metadata: dict[str, Any]) -> "DataFrame":
        old = self._relation.find(columnName)
        new = old._replace(field=Field.parse(old.field.name, old.field.type, old.field.nullable, metadata))
        return DataFrame(self._relation.showing(new if o is old else o for o in self._relation.outputs))

    def toDF(self, *cols: str) -> "DataFrame":
        outputs = self._relation.outputs
        if len(cols) != len(outputs):
            raise IllegalArgumentException(f"{len(cols)} names were given for {len(outputs)} columns.")
        renamed = (o if o.field.name == name else o.named(name) for o, name in zip(outputs, cols))
        return DataFrame(self._relation.showing(renamed))

    def drop(self, *cols: ColumnOrName) -> "DataFrame":
        names = {name.lower() for name in flat(cols) if isinstance(name, str)}
        others = [other for other in flat(cols) if not isinstance(other, str)]
        kept = (
            output
            for output in self._relation.outputs
            if output.field.name.lower() not in names and not any(column.refers_to(c, output) for c in others)
        )
        return DataFrame(self._relation.showing(kept))

    def transform(self, func: Callable[..., "DataFrame"], *args: Any, **kwargs: Any) -> "DataFrame":
        return func(self, *args, **kwargs)

    # Choosing and ordering rows.

    def filter(self, condition: ColumnOrName) -> "DataFrame":
        tree = dialect.parse(condition) if isinstance(condition, str) else column.tree_of(condition)
        return DataFrame(operators.where(self._relation, tree))

    where = filter

    def randomSplit(self, weights: Sequence[float], seed: int | None = None) -> list["DataFrame"]:
        if not all(0 <= weight < math.inf for weight in weights) or not sum(weights):
            raise IllegalArgumentException(
                f"the weights are {shown(weights)}. None may be negative, and one must be above 0."
            )
        edges, seed = [0.0, *accumulate(weights)], fixed_seed(seed)
        shares = pairwise(edge / edges[-1] for edge in edges)
        return [self._apply([random_share(seed, "randomSplit", low, high)]) for low, high in shares]

    def sample(
        self, withReplacement: Any = None, fraction: Any = None, seed: int | None = None
    ) -> "DataFrame":
        if withReplacement is not None and not isinstance(withReplacement, bool):  # sample(0.1, 42)
            withReplacement, fraction, seed = False, withReplacement, seed if fraction is None else fraction
        if fraction is None or not 0 <= fraction <= (1e9 if withReplacement else 1):
            raise IllegalArgumentException(
                f"the fraction is {shown(fraction)}. Pass one from 0 to 1, or more with withReplacement=True."
            )
        if withReplacement:
            from firesteel.sql.resampling import with_replacement

            return self._apply([with_replacement(fixed_seed(seed), fraction)])
        return self._apply([random_share(fixed_seed(seed), "sample", 0.0, fraction)])

    def limit(self, num: int) -> "DataFrame":
        if num < 0:
            raise AnalysisException(f"the limit is {num}. It cannot be negative.")
        return DataFrame(self._relation.limit(num))

    def orderBy(self, *cols: Any, ascending: bool | Sequence[bool] = True) -> "DataFrame":
        keys = [self._key(key) for key in flat(cols)]
        rising = ascending if isinstance(ascending, Sequence) else [ascending] * len(keys)
        if not keys or len(rising) != len(keys):
            raise IllegalArgumentException("orderBy needs a column or more, and one `ascending` for each.")
        trees = [(key if up else key.desc())._tree for key, up in zip(keys, rising)]
        return DataFrame(operators.order_by(self._relation, trees))

    sort = orderBy

    def _key(self, key: "ColumnOrName | int") -> "Column":
        if not isinstance(key, int):
            return column.Column(column.tree_of(key))
        if not 1 <= key <= len(self.columns):
            raise AnalysisException(
                f"there is no column number {key}. Pass one from 1 to {len(self.columns)}."
            )
        return self[key - 1]

    def distinct(self) -> "DataFrame":
        return DataFrame(operators.distinct(self._relation))

    def dropDuplicates(self, subset: str | Sequence[str] | None = None) -> "DataFrame":
        """Keeps the first of the rows that agree in the columns named, or in all."""
        relation = self._relation
        return DataFrame(operators.drop_duplicates(relation, relation.chosen(subset)))

    drop_duplicates = dropDuplicates

    @property
    def na(self) -> "missing.DataFrameNaFunctions":
        return missing.DataFrameNaFunctions(self)

    def dropna(
        self, how: str = "any", thresh: int | None = None, subset: str | Sequence[str] | None = None
    ) -> "DataFrame":
        return self.na.drop(how, thresh, subset)

    def fillna(self, value: Any, subset: str | Sequence[str] | None = None) -> "DataFrame":
        return self.na.fill(value, subset)

    # Combining rows.

    def groupBy(self, *cols: Any) -> "group.GroupedData":
        return group.GroupedData(self, [self._key(key) for key in flat(cols)])

    groupby = groupBy

    def agg(self, *exprs: "Column | dict[str, str]") -> "DataFrame":
        return self.groupBy().agg(*exprs)

    def describe(self, *cols: str | list[str]) -> "DataFrame":
        return (self.select(*cols) if cols else self).summary("count", "mean", "stddev", "min", "max")

    def summary(self, *statistics: str | list[str]) -> "DataFrame":
        from firesteel.sql.summary import summary

        return DataFrame(summary(self._relation, flat(statistics)))

    def union(self, other: "DataFrame") -> "DataFrame":
        return DataFrame(operators.union(self._relation, other._relation))

    unionAll = union

    def unionByName(self, other: "DataFrame", allowMissingColumns: bool = False) -> "DataFrame":
        if allowMissingColumns:
            raise Unsupported("unionByName with allowMissingColumns")
        extra = [name for name in other.columns if name not in self._schema]
        return self.union(other.select(*self.columns, *extra))

    # Keeping rows.

    def persist(self, storageLevel: Any = None) -> "DataFrame":
        """The rows are kept from their first use: in memory, and on disk beyond the memory budget."""
        if self._cache is None:
            self._cache = Cache(self._relation)
            self._relation = replace(self._relation, source=self._cache, operations=())
        return self

    def cache(self) -> "DataFrame":
        return self.persist()

    def unpersist(self, blocking: bool = False) -> "DataFrame":
        if self._cache is not None:
            self._cache.release()
            self._relation, self._cache = self._cache.relation, None
        return self

    @property
    def is_cached(self) -> bool:
        return self._cache is not None

    def repartition(self, numPartitions: "int | ColumnOrName", *cols: ColumnOrName) -> "DataFrame":
        """Has no effect: Firesteel sizes its own blocks."""
        return DataFrame(self._relation)

    coalesce = repartition

    def createOrReplaceTempView(self, name: str) -> None:
        views[name.strip("`").lower()] = self

    registerTempTable = createOrReplaceTempView

    def createTempView(self, name: str) -> None:
        if name.strip("`").lower() in views:
            raise AnalysisException(f"the view {shown(name)} exists. Use createOrReplaceTempView.")
        self.createOrReplaceTempView(name)

    # Results.

    def count(self) -> int:
        return self._relation.count()

    def isEmpty(self) -> bool:
        return not self.limit(1).count()

    def collect(self) -> list[Row]:
        table, names = self._relation.table(), self.columns
        rows = zip(*map(to_python, table.columns)) if names else [()] * len(table)
        return [named_row(names, row) for row in rows]

    def toLocalIterator(self, prefetchPartitions: bool = False) -> Iterator[Row]:
        stored, names = [output.stored for output in self._relation.outputs], self.columns
        for block in self._relation.blocks([field.name for field in stored]):
            yield from (named_row(names, row) for row in zip(*(to_python(block.arrow(f)) for f in stored)))

    @property
    def rdd(self) -> Any:
        """The rows, as a lazy Python sequence."""
        return session.RDD(self.toLocalIterator)

    def take(self, num: int) -> list[Row]:
        return self.limit(num).collect()

    def first(self) -> Row | None:
        return next(iter(self.take(1)), None)

    def head(self, n: int | None = None) -> Any:
        return self.first() if n is None else self.take(n)

    def show(self, n: int = 20, truncate: bool | int = True, vertical: bool = False) -> None:
        rows, width = max(n, 0), 20 if truncate is True else int(truncate)
        print(display.table_text(self.limit(rows + 1)._relation.table(), rows, width, vertical))

    def toArrow(self) -> pa.Table:
        """Vectors are structs in Spark's layout, and the table's metadata holds Spark's schema."""
        return with_spark_schema(self._relation.table(), self._schema)

    def toPandas(self) -> "pd.DataFrame":
        from firesteel.sql.tables import to_pandas

        return to_pandas(self._relation.table())


def fixed_seed(seed: int | None) -> int:
    """Drawn once, so that a frame without a seed still has the same rows on every evaluation."""
    return secrets.randbits(63) if seed is None else int(seed)
