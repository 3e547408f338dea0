"""A frame's columns, and projections of them."""

import copy
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

from firesteel.core.block import Block
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.operations import Operation
from firesteel.core.schema import Field, Schema
from firesteel.sql.dataframe.arguments import ColumnOrName, flat
from firesteel.sql.lazy import LazyModule
from firesteel.sql.plan.lineage import Lineage
from firesteel.sql.plan.relation import Output, Relation
from firesteel.sql.types import StructType, simple_name, to_schema, to_struct_type

if TYPE_CHECKING:
    from firesteel.sql import column, display, session
    from firesteel.sql.column import Column
    from firesteel.sql.expressions import dialect, names
    from firesteel.sql.plan import operators, reshaping, selecting, statements
else:
    column = LazyModule("firesteel.sql.column")
    dialect = LazyModule("firesteel.sql.expressions.dialect")
    display = LazyModule("firesteel.sql.display")
    names = LazyModule("firesteel.sql.expressions.names")
    reshaping = LazyModule("firesteel.sql.plan.reshaping")
    operators = LazyModule("firesteel.sql.plan.operators")
    selecting = LazyModule("firesteel.sql.plan.selecting")
    session = LazyModule("firesteel.sql.session")
    statements = LazyModule("firesteel.sql.plan.statements")


class Columns:
    def __init__(self, relation: Relation) -> None:
        self._relation = replace(relation, lineage=Lineage(relation.lineage))

    @property
    def _schema(self) -> Schema:
        return self._relation.schema

    def _blocks(self, columns: Sequence[str]) -> Iterator[Block]:
        slots = {name: self._relation.find(name).slot for name in columns}
        return (
            Block({name: block.columns[slot] for name, slot in slots.items()}, block.keys)
            for block in self._relation.blocks(list(slots.values()))
        )

    def _apply(self, operations: Sequence[Operation]) -> Self:
        return type(self)(self._relation.apply(operations))

    def _query(self, statement: str) -> Self:
        return type(self)(statements.run(statement, {"__THIS__": self._relation}))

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
            return self._column(self._relation.outputs[item])
        if not isinstance(item, str):
            return type(self)(operators.where(self._relation, column.tree_of(item)))
        if item == "*":
            members = [self._column(output)._tree for output in self._relation.outputs]
            return column.Column(dialect.noted(column.tree_of("*"), members=members))
        if item in self._schema:
            return self._column(self._relation.find(item).named(item.strip("`")))
        self.select(item)  # A wrong name fails here, not where the column is used.
        return column.named(item)

    def _column(self, output: Output) -> "Column":
        return column.Column(dialect.noted(column.bound(output)._tree, frame=self._relation.lineage))

    def colRegex(self, colName: str) -> "Column":
        """The columns whose whole names match a pattern in backticks."""
        if not (found := re.fullmatch(r"(?:(.+)\.)?`(.+)`", colName)):
            return self[colName]
        try:
            pattern = re.compile(found[2], re.IGNORECASE)
        except re.error as error:
            raise IllegalArgumentException(f"{shown(colName)} is not a pattern: {error}.") from None
        star = column.tree_of(f"{found[1]}.*" if found[1] else "*")
        return column.Column(dialect.noted(star, pattern=pattern))

    def alias(self, alias: str) -> Self:
        return type(self)(names.aliased(self._relation, alias))

    def to(self, schema: StructType) -> Self:
        return type(self)(reshaping.to_schema(self._relation, to_schema(schema)))

    def select(self, *cols: Any) -> Self:
        relation, items = self._relation, [item for each in cols for item in flat([each])]
        if all(
            isinstance(item, str) and item != "*" and "``" not in item and item in relation.schema
            for item in items
        ):
            return type(self)(relation.showing(relation.find(name).named(name.strip("`")) for name in items))
        return type(self)(selecting.select(relation, map(column.tree_of, items)))

    def selectExpr(self, *expr: str | list[str]) -> Self:
        return type(self)(selecting.select(self._relation, map(dialect.parse, flat(expr))))

    def withColumn(self, colName: str, col: "Column") -> Self:
        return self.withColumns({colName: col})

    def withColumns(self, colsMap: Mapping[str, "Column"]) -> Self:
        for name, value in colsMap.items():
            if not isinstance(value, column.Column):
                raise IllegalArgumentException(
                    f"column {shown(name)} must be a Column, not {shown(value)}. Wrap it in lit() or col()."
                )
        return type(self)(selecting.with_columns(self._relation, {n: c._tree for n, c in colsMap.items()}))

    def withColumnRenamed(self, existing: str, new: str) -> Self:
        return type(self)(self._relation.changing({existing.lower(): lambda old: _renamed(old, new)}))

    def withColumnsRenamed(self, colsMap: Mapping[str, str]) -> Self:
        frame = self
        for existing, new in colsMap.items():
            frame = frame.withColumnRenamed(existing, new)
        return frame

    def withMetadata(self, columnName: str, metadata: dict[str, Any]) -> Self:
        old = self._relation.find(columnName)
        new = old._replace(field=Field.parse(old.field.name, old.field.type, old.field.nullable, metadata))
        return type(self)(self._relation.showing(new if o is old else o for o in self._relation.outputs))

    def toDF(self, *cols: str) -> Self:
        outputs = self._relation.outputs
        if len(cols) != len(outputs):
            raise IllegalArgumentException(f"{len(cols)} names were given for {len(outputs)} columns.")
        return type(self)(self._relation.showing(map(_renamed, outputs, cols)))

    def drop(self, *cols: ColumnOrName) -> Self:
        relation, given = self._relation, [item for each in cols for item in flat([each])]
        named = {name.lower() for name in given if isinstance(name, str)}
        trees = [column.tree_of(other) for other in given if not isinstance(other, str)]
        gone = {id(output) for tree in trees for output in names.dropped(relation, tree)}
        if gone:
            relation = relation.showing(output for output in relation.outputs if id(output) not in gone)
        return type(self)(relation.changing(dict.fromkeys(named, lambda old: None)))

    def transform(self, func: Callable[..., Self], *args: Any, **kwargs: Any) -> Self:
        return func(self, *args, **kwargs)


def _renamed(output: Output, name: str) -> Output:
    """The frame's alias does not qualify a new name."""
    return Output(
        output.field if output.field.name == name else replace(output.field, name=name), output.slot
    )
