"""The rows in the folder of a table or a partition, in the format that the metastore gives for it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from firesteel.core.errors import shown
from firesteel.core.schema import Schema
from firesteel.sql.catalogs.hive import delimited, evolved
from firesteel.sql.formats.files import UnreadableFile
from firesteel.sql.formats.loading import load
from firesteel.sql.formats.read_results import relation_of, warn
from firesteel.sql.plan.relation import Relation
from firesteel.sql.refusals import Unsupported
from firesteel.store.location import Location

_PROVIDER = "spark.sql.sources.provider"
_SPARK_FORMATS = ("parquet", "orc", "csv", "json", "text")
_IO = "org.apache.hadoop.hive.ql.io"
# By SerDe and input format. Hudi, for one, pairs Parquet's SerDe with an input format of its own.
_HIVE_FORMATS = {
    (f"{_IO}.parquet.serde.ParquetHiveSerDe", f"{_IO}.parquet.MapredParquetInputFormat"): "parquet",
    (f"{_IO}.orc.OrcSerde", f"{_IO}.orc.OrcInputFormat"): "orc",
    (
        "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe",
        "org.apache.hadoop.mapred.TextInputFormat",
    ): "delimited",
}
_BY_POSITION = ("parquet.column.index.access", "orc.force.positional.evolution")


def is_sparks(properties: Mapping[str, str]) -> bool:
    """Whether the table was made with USING, so that Hive's record of its format means nothing."""
    return properties.get(_PROVIDER, "hive").lower() != "hive"


def format_of(descriptor: Any, properties: Mapping[str, str], table: str) -> str:
    if is_sparks(properties):
        if (
            provider := properties[_PROVIDER].lower().removeprefix("org.apache.spark.sql.")
        ) in _SPARK_FORMATS:
            return provider
        raise Unsupported(f"{table}, whose format is {shown(provider)}")
    serde, reader = descriptor.serdeInfo.serializationLib, descriptor.inputFormat
    if (serde, reader) not in _HIVE_FORMATS:
        raise Unsupported(f"{table}, whose SerDe is {serde}, with the input format {reader}")
    for key in _BY_POSITION:
        if _settings(descriptor, properties).get(key, "").lower() == "true":
            raise Unsupported(f"{table}, which has {key}=true")
    return _HIVE_FORMATS[serde, reader]


def _settings(descriptor: Any, properties: Mapping[str, str]) -> dict[str, str]:
    return {**(descriptor.serdeInfo.parameters or {}), **properties}


def _spark_options(descriptor: Any) -> tuple[str, dict[str, str]]:
    """The path, and the options for reading. The table's schema is known, so none is merged."""
    options = {key.lower(): value for key, value in (descriptor.serdeInfo.parameters or {}).items()}
    path = options.pop("path", descriptor.location)
    unread = (
        "serialization.",
        "parquet.",
        "orc.",
        "mergeschema",
        "maxrecordsperfile",
        "partitionoverwritemode",
    )
    return path, {key: value for key, value in options.items() if not key.startswith(unread)}


def discovered(descriptor: Any, format: str, schema: Schema) -> Relation:
    """Of a table of Spark's whose partitions, if any, the metastore does not list."""
    path, options = _spark_options(descriptor)
    return _in_order(load(path, format, schema, options), schema)


def rows_at(descriptor: Any, record: Any, schema: Schema, table: str) -> Relation:
    """`record` is the table's. In Hive's own formats, a partition keeps the one that it was written in."""
    properties = record.parameters or {}
    format = format_of(descriptor, properties, table)
    if not (folder := Location(descriptor.location)).exists():
        warn(f"{folder}, a folder of {table}, is missing. As in Spark, it is read as empty.")
    if not (files := list(_files(folder, bool(record.sd.storedAsSubDirectories), table))):
        return relation_of([], list(schema))
    if format == "delimited":
        return delimited.read(files, schema, _settings(descriptor, properties), len(descriptor.cols), table)
    if format in ("parquet", "orc"):
        return evolved.read(files, format, schema, table)
    return _in_order(load(files, format, schema, _spark_options(record.sd)[1]), schema)


def _in_order(rows: Relation, schema: Schema) -> Relation:
    return rows.showing(rows.find(field.name) for field in schema)


def _files(folder: Location, is_skewed: bool, table: str) -> Iterator[Location]:
    listed: Sequence[Location] = [folder] if folder.is_file() else folder.inside()
    for path in listed:
        if path.name.startswith((".", "_")) or path.name.endswith("._COPYING_"):
            continue
        if path.is_file():
            yield from [path] if path.known().size else []
        elif is_skewed or re.fullmatch(r"HIVE_UNION_SUBDIR_\d+", path.name):
            yield from _files(path, is_skewed, table)
        elif any(_files(path, True, table)):
            raise UnreadableFile(
                f"{table} has files in the subfolder {path}, which Hive may read and Spark would not. "
                "Move them, or read the folder by its path with recursiveFileLookup."
            )
