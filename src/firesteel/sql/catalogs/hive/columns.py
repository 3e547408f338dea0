"""A Hive table's columns, and how those of a file become them."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from firesteel.core.errors import AnalysisException, shown
from firesteel.core.schema import Field, Schema
from firesteel.core.spark_schema import schema_from_json
from firesteel.sql.expressions.casts import cast
from firesteel.sql.expressions.entries import Item
from firesteel.sql.expressions.literals import literal
from firesteel.sql.expressions.padding import DECLARED, char_width
from firesteel.sql.expressions.terms import Term
from firesteel.sql.plan.operators import project
from firesteel.sql.plan.relation import Output, Relation
from firesteel.sql.refusals import Unsupported
from firesteel.sql.rules.text import RULES
from firesteel.sql.types import simple_name, to_arrow_type

_SPARKS = "spark.sql.sources.schema"


def hive_fields(columns: Iterable[Any], table: str) -> list[Field]:
    """From the metastore's own record."""
    fields = []
    for column in columns:
        try:
            kind = to_arrow_type(re.sub(r"(?<=[<,])([^<>,:`()]+):", r"`\1`:", column.type))
        except AnalysisException:
            raise _refused(column.name, column.type, table) from None
        notes = {"comment": column.comment} if column.comment else {}
        fields.append(Field(column.name, kind, notes=notes | _declared(column.name, column.type, table)))
    return fields


def spark_fields(properties: Mapping[str, str], table: str) -> list[Field] | None:
    """From the copy that Spark leaves, which has the names' letter case and Spark's own types."""
    count = int(properties.get(f"{_SPARKS}.numParts", 0))
    parts = (properties.get(f"{_SPARKS}.part.{number}", "") for number in range(count))
    if not (text := properties.get(_SPARKS) or "".join(parts)):
        return None
    try:
        stored = json.loads(text)
        pairs = list(zip(schema_from_json(stored), stored["fields"]))
    except (ValueError, LookupError, TypeError):
        raise AnalysisException(
            f"the property {_SPARKS} of {table} is damaged. Make the table again."
        ) from None
    fields = []
    for field, spelled in pairs:
        if field.notes.get("EXISTS_DEFAULT", "NULL").upper() != "NULL":
            raise Unsupported(f"the DEFAULT of column {shown(field.name)} of {table}")
        declared = _declared(field.name, field.notes.get(DECLARED) or str(spelled["type"]), table)
        fields.append(replace(field, nullable=True, notes={**field.notes, **declared}))
    return fields


def _declared(name: str, kind: str, table: str) -> dict[str, str]:
    if re.fullmatch(r"(var)?char\(\d+\)", kind):
        return {DECLARED: kind}
    if re.search(r"\bchar\(\d+\)", kind):
        raise _refused(name, "CHAR inside another type", table)
    return {}


def _refused(name: str, kind: str, table: str) -> Unsupported:
    return Unsupported(f"the type of column {shown(name)} of {table}, which is {kind}")


def spelled(kind: pa.DataType) -> str:
    """Equal for two types that Hive cannot tell apart."""
    return simple_name(kind).lower()


def as_declared(rows: Relation, stored: Sequence[Output | None], schema: Schema) -> Relation:
    """Each field takes the values of its stored column, or nulls."""
    terms = (cast(Term.of(output) if output else literal(None), f.type) for output, f in zip(stored, schema))
    return project(rows, [Item(term, field) for term, field in zip(terms, schema)])


def padded(rows: Relation, fields: Iterable[Field]) -> Relation:
    """Spark fills a CHAR with spaces as it reads, since Hive stores it without them."""
    widths = {field.name: width for field in fields if (width := char_width(field))}

    def item(output: Output) -> Item:
        if not (width := widths.get(output.field.name)):
            return Item.of(output)
        return Item(RULES["rpad"](Term.of(output), literal(width), literal(" ")), output.field)

    return project(rows, list(map(item, rows.outputs))) if widths else rows
