"""From paths to a relation, in any format: its reader, its partition columns, and merged schemas."""

import importlib
from collections.abc import Mapping, Sequence

from firesteel.core.errors import shown
from firesteel.core.provenance import Source
from firesteel.core.schema import Field, Schema
from firesteel.sql.formats import partitions
from firesteel.sql.formats.files import UnreadableFile, flag
from firesteel.sql.formats.finding import FINDING_OPTIONS, Paths, find_files, locations
from firesteel.sql.formats.read_results import relation_of
from firesteel.sql.plan.relation import Relation
from firesteel.sql.refusals import Unsupported
from firesteel.sql.settings import conf
from firesteel.store.location import Location

# The module that holds each format's `read(files, schema, options)`.
_READERS = {
    "csv": "csv_files",
    "json": "json_files",
    "libsvm": "libsvm_files",
    "orc": "orc_files",
    "parquet": "parquet_files",
    "text": "text_files",
}


def load(paths: Paths, format: str, schema: Schema | None, options: Mapping[str, str]) -> Relation:
    if format not in _READERS:
        raise Unsupported(f"the format {shown(format)}")
    named = locations(paths)
    source = Source("files", format=format, paths=tuple(p.path if p.is_local else p.uri for p in named))
    return _relation(named, format, schema, options).read_from(source)


def _relation(
    paths: Sequence[Location], format: str, schema: Schema | None, options: Mapping[str, str]
) -> Relation:
    module = importlib.import_module(f"firesteel.sql.formats.{_READERS[format]}")
    own = {key: value for key, value in options.items() if key not in (*FINDING_OPTIONS, "mergeschema")}

    def read(files: Sequence[Location], schema: Schema | None) -> Relation:
        return module.read(files, schema, own)

    found = find_files(paths, options)
    files = [file for file, _ in found]
    if not files:
        if schema is None:
            named = shown(", ".join(map(str, paths)), 300)
            raise UnreadableFile(f"{named} holds no data files. Check the path, or give a schema.")
        return relation_of([], list(schema))
    merging = {"mergeschema": conf.get(f"spark.sql.{format}.mergeSchema", None) or "false", **options}
    has_schemas = format in ("parquet", "orc")
    if schema is None and has_schemas and flag(merging, "mergeSchema"):
        fields: dict[str, Field] = {}
        for field in (field for file in files for field in read([file], None).schema):
            fields.setdefault(field.name.lower(), field)
        schema = Schema(fields.values())
    places = [partitions.partition_of(file, base) for file, base in found]
    if not (names := partitions.column_names(places, files)):
        return read(files, schema)
    from firesteel.sql.plan.partitioned import partitioned

    groups: dict[partitions.Partition, list[Location]] = {}
    for place, file in zip(places, files):
        groups.setdefault(place, []).append(file)
    texts = {name for base in {base for _, base in found} for name in partitions.text_columns(base)}
    columns = []
    for number, name in enumerate(names):
        values = [place[number][1] for place in groups]
        given = schema is not None and name in schema and schema[name]
        kind = partitions.inferred_type([value for value in values if value is not None], name in texts)
        columns.append((given or Field(name, kind), values))
    if schema is None:
        schema = read(files[:1] if has_schemas else files, None).schema
    else:
        schema = Schema(field for field in schema if not any(field is column for column, _ in columns))
    return partitioned([read(each, schema) for each in groups.values()], columns)
