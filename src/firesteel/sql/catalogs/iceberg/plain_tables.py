"""A table that Spark would keep as plain Parquet gives back its vectors and its columns' metadata."""

import json
from collections.abc import Mapping

from pyiceberg.table.metadata import TableMetadata
from pyiceberg.table.snapshots import Snapshot, ancestors_of

from firesteel.core.schema import Field, Schema, is_vector
from firesteel.sql.plan.relation import Relation

_KEY = "firesteel.columns"  # in the summary of the snapshot that created or replaced the table


def column_notes(schema: Schema) -> Mapping[str, str]:
    """What Iceberg's own schema leaves out."""
    columns = {f.name: [is_vector(f.type), f.metadata()] for f in schema if is_vector(f.type) or f.metadata()}
    return {_KEY: json.dumps(columns)} if columns else {}


def restored(rows: Relation, snapshot: Snapshot | None, metadata: TableMetadata) -> Relation:
    summaries = (each.summary for each in ancestors_of(snapshot, metadata) if each.summary is not None)
    if not (text := next(filter(None, (summary.get(_KEY) for summary in summaries)), None)):
        return rows
    from firesteel.sql.expressions.entries import Item
    from firesteel.sql.expressions.terms import Term
    from firesteel.sql.plan.operators import project
    from firesteel.sql.rules.vectors import from_array

    columns, items = json.loads(text), []
    for output in rows.outputs:
        field = output.field
        was_vector, notes = columns.get(field.name, (False, field.metadata()))
        term = from_array(Term.of(output)) if was_vector else Term.of(output)
        items.append(Item(term, Field.parse(field.name, term.type, field.nullable, notes)))
    return project(rows, items)
