"""`df.writeTo`."""

from dataclasses import replace
from typing import Any, Self

from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.sql.catalogs.changes import existing_target, target_of
from firesteel.sql.catalogs.definitions import Definition, IfExists, Replacing
from firesteel.sql.catalogs.lookup import missing
from firesteel.sql.column import Column, tree_of
from firesteel.sql.dataframe import DataFrame
from firesteel.sql.dataframe.arguments import flat
from firesteel.sql.expressions.dialect import parse
from firesteel.sql.plan.statements.partitioning import partitioning_of
from firesteel.sql.readwriter.options import Options


class DataFrameWriterV2(Options):
    def __init__(self, df: DataFrame, table: str) -> None:
        super().__init__()
        if not isinstance(table, str):
            raise IllegalArgumentException(f"the table is {shown(table)}. Pass its name.")
        self._frame, self._name, self._definition = df, table, Definition()

    def _with(self, **changes: Any) -> Self:
        self._definition = replace(self._definition, **changes)
        return self

    def using(self, provider: str) -> Self:
        return self._with(provider=provider.lower())

    def tableProperty(self, property: str, value: Any) -> Self:
        text = str(value).lower() if isinstance(value, bool) else str(value)
        if property == "location":
            return self._with(location=text)
        return self._with(properties={**self._definition.properties, property: text})

    def partitionedBy(self, col: Column | str, *cols: Column | str) -> Self:
        return self._with(partitioning=[partitioning_of(tree_of(each)) for each in [*flat([col]), *cols]])

    def create(self) -> None:
        self._define("error")

    def createOrReplace(self) -> None:
        self._define("replace")

    def replace(self) -> None:
        self._define("replace", must_exist=True)

    def _define(self, if_exists: IfExists, must_exist: bool = False) -> None:
        target = target_of(self._name, self._definition.provider)
        if must_exist and not target.exists:
            raise missing(target.name)
        target.define(self._frame._to_run(), self._definition, if_exists, self._options)

    def append(self) -> None:
        self._write("nothing")

    def overwrite(self, condition: Column | str) -> None:
        """Takes the place of the table's rows that meet the condition."""
        self._write(parse(condition) if isinstance(condition, str) else tree_of(condition))

    def overwritePartitions(self) -> None:
        self._write("partitions")

    def _write(self, replacing: Replacing) -> None:
        existing_target(self._name).write(self._frame._to_run(), replacing, self._options, by_name=True)
