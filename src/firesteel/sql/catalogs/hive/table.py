"""One table or view of a metastore, as a relation. Only the partitions that a query needs are looked at."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import Any
from urllib.parse import unquote

from firesteel.core.errors import AnalysisException, shown
from firesteel.core.provenance import SOURCES_KEY, Source, sources_from_json
from firesteel.core.schema import Field, Schema
from firesteel.sql.catalogs.hive import storage
from firesteel.sql.catalogs.hive.columns import hive_fields, padded, spark_fields, spelled
from firesteel.sql.catalogs.hive.deferred import deferred
from firesteel.sql.catalogs.hive.metastore import Metastore
from firesteel.sql.catalogs.hive.views import view_rows
from firesteel.sql.catalogs.names import TableName, dotted
from firesteel.sql.catalogs.protocol import CatalogError, StoredTable
from firesteel.sql.catalogs.travel import TRAVEL_OPTIONS
from firesteel.sql.expressions.padding import char_width
from firesteel.sql.formats.files import check_options
from firesteel.sql.formats.read_results import relation_of
from firesteel.sql.plan.partitioned import partitioned
from firesteel.sql.plan.relation import Relation
from firesteel.sql.refusals import Unsupported

_AT_ONCE = 300  # partitions in one request, as Hive's own client has it
_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class HiveTable(StoredTable):
    name: TableName
    record: Any  # Thrift's Table
    metastore: Metastore

    @property
    def _properties(self) -> Mapping[str, str]:
        return self.record.parameters or {}

    @property
    def _label(self) -> str:
        return f"the Hive table {dotted(self.name.identifier)}"

    @property
    def partition_columns(self) -> list[str]:
        keys = {key.name for key in self.record.partitionKeys or ()}
        return [field.name for field in self._fields() if field.name.lower() in keys]

    def read(self, options: Mapping[str, str]) -> Relation:
        if asked := [key for key in TRAVEL_OPTIONS if key in options]:
            raise AnalysisException(
                f"{self._label} has no snapshots for {asked[0]} to choose. Iceberg's have."
            )
        check_options(options, "Hive")
        if self.record.tableType == "VIRTUAL_VIEW":
            return view_rows(self.name, self.record, Schema(self._fields()))
        if self._properties.get("transactional", "").lower() == "true":
            raise Unsupported(f"{self._label}, which is transactional (ACID)")
        if handler := self._properties.get("storage_handler"):
            raise Unsupported(f"{self._label}, whose storage handler is {shown(handler, 200)}")
        format = storage.format_of(self.record.sd, self._properties, self._label)
        made_from = sources_from_json([self._properties.get(SOURCES_KEY)])
        source = Source(
            "hive", dotted(self.name.identifier), self.name.catalog, format=format, sources=made_from
        )
        return self._rows(format).read_from(source)

    def _fields(self) -> list[Field]:
        """Spark's copy is out of date if Hive has altered the table."""
        sparks = spark_fields(self._properties, self._label)
        if sparks and (storage.is_sparks(self._properties) or self.record.tableType == "VIRTUAL_VIEW"):
            return sparks
        hives = hive_fields([*self.record.sd.cols, *(self.record.partitionKeys or ())], self._label)
        by_name = {(field.name.lower(), spelled(field.type)): field for field in sparks or ()}
        keys = [(field.name.lower(), spelled(field.type)) for field in hives]
        return [by_name[key] for key in keys] if set(keys) == set(by_name) else hives

    def _rows(self, format: str) -> Relation:
        whole, sd = Schema(self._fields()), self.record.sd
        keys = [whole[key.name] for key in self.record.partitionKeys or ()]
        schema = Schema(field for field in whole if field not in keys)
        if storage.is_sparks(self._properties):
            if not keys or self._properties.get("spark.sql.partitionProvider") != "catalog":
                return padded(storage.discovered(sd, format, whole), whole)
        elif not keys:
            return padded(deferred(partial(self._stored, schema, lambda: sd), schema), schema)
        with self.metastore as client:
            names = sorted(client.get_partition_names(*self.name.identifier, -1))
        if not names:
            return relation_of([], [*schema, *keys])
        batch = cache(lambda number: self._partitions(names[number * _AT_ONCE :][:_AT_ONCE]))

        def descriptor(place: int) -> Any:
            if found := batch(place // _AT_ONCE).get(_values(names[place])):
                return found
            raise CatalogError(
                f"the partition {names[place]} of {self._label} has gone. Read the table again."
            )

        opens = (partial(self._stored, schema, partial(descriptor, place)) for place in range(len(names)))
        columns = [
            (key, [None if text == _NULL else text.ljust(char_width(key) or 0) for text in texts])
            for key, texts in zip(keys, zip(*map(_values, names)))
        ]
        return padded(partitioned([deferred(each, schema) for each in opens], columns), schema)

    def _partitions(self, names: list[str]) -> dict[tuple[str, ...], Any]:
        with self.metastore as client:
            found = client.get_partitions_by_names(*self.name.identifier, names)
        return {tuple(partition.values): partition.sd for partition in found}

    def _stored(self, schema: Schema, descriptor: Callable[[], Any]) -> Relation:
        return storage.rows_at(descriptor(), self.record, schema, self._label)


def _values(partition: str) -> tuple[str, ...]:
    return tuple(unquote(part.partition("=")[2]) for part in partition.split("/"))
