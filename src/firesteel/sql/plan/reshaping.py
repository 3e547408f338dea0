"""`df.to(schema)`."""

from dataclasses import replace

from pyarrow.types import is_integer, is_nested, is_temporal

from firesteel.core.errors import AnalysisException, shown
from firesteel.core.schema import Field, Schema, is_number
from firesteel.sql.expressions.casts import cast, wrong_type
from firesteel.sql.expressions.entries import Item
from firesteel.sql.expressions.literals import literal
from firesteel.sql.expressions.terms import NULL, STRING, Term, derive
from firesteel.sql.plan import operators
from firesteel.sql.plan.relation import Relation
from firesteel.sql.refusals import Unsupported
from firesteel.sql.types import simple_name


def to_schema(relation: Relation, schema: Schema) -> Relation:
    return operators.project(relation, [_item(relation, field) for field in schema])


def _item(relation: Relation, wanted: Field) -> Item:
    if wanted.name not in relation.schema and wanted.nullable:
        return Item(cast(literal(None), wanted.type), wanted)
    output = relation.find(wanted.name)
    if output.field.nullable and not wanted.nullable:
        raise AnalysisException(f"column {shown(wanted.name)} can be null. Make it nullable in the schema.")
    if output.field.type != wanted.type:
        return Item(_stored_as(Term.of(output), wanted), replace(wanted, nullable=output.field.nullable))
    metadata = output.field.metadata() | wanted.metadata()
    return Item(Term.of(output), Field.parse(wanted.name, wanted.type, output.field.nullable, metadata))


def _stored_as(term: Term, wanted: Field) -> Term:
    """Unlike a cast, it makes no null of a value that does not fit."""
    old, new = term.type, wanted.type
    if is_nested(old) and is_nested(new):
        raise Unsupported(f"`to` from {simple_name(old)} to {simple_name(new)}")
    if is_number(old) and is_number(new):
        return derive(f"trunc({term})" if is_integer(new) and not is_integer(old) else term.sql, new, term)
    if old == NULL or (new == STRING and not is_nested(old)) or (is_temporal(old) and is_temporal(new)):
        return cast(term, new)
    raise wrong_type(term, simple_name(new))
