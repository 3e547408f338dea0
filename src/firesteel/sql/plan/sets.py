"""Unions, intersections and differences. Columns go together by their place, and null equals null."""

from dataclasses import replace

from firesteel.core.errors import AnalysisException, shown
from firesteel.core.schema import Field
from firesteel.sql.expressions.casts import alike, cast
from firesteel.sql.expressions.entries import Item
from firesteel.sql.expressions.function_table import apply
from firesteel.sql.expressions.literals import literal
from firesteel.sql.expressions.terms import LONG, Term, derive
from firesteel.sql.plan import joins, operators, queries
from firesteel.sql.plan.relation import Output, Relation
from firesteel.sql.plan.unions import concatenate


def _widened(left: Relation, right: Relation, doing: str) -> tuple[Relation, Relation]:
    """Both, with each pair of columns in one type."""
    if len(left.outputs) != len(right.outputs):
        raise AnalysisException(
            f"{doing} needs the same number of columns on both sides, not {len(left.outputs)} "
            f"and {len(right.outputs)}. Select the same ones from each."
        )

    def item(old: Output, term: Term) -> Item:
        is_same = old.field.type == term.type
        return Item.of(old) if is_same else Item(term, Field(old.field.name, term.type, term.nullable))

    pairs = [alike([Term.of(a), Term.of(b)]) for a, b in zip(left.outputs, right.outputs)]
    return (
        operators.project(left, [item(old, term) for old, (term, _) in zip(left.outputs, pairs)]),
        operators.project(right, [item(old, term) for old, (_, term) in zip(right.outputs, pairs)]),
    )


def union(left: Relation, right: Relation) -> Relation:
    left, right = _widened(left, right, "a union")
    fields = [replace(a, nullable=a.nullable or b.nullable) for a, b in zip(left.schema, right.schema)]
    rows = concatenate(left, right, fields)
    outputs = tuple(new._replace(table=old.table) for new, old in zip(rows.outputs, left.outputs))
    return replace(rows, outputs=outputs, lineage=left.lineage)


def union_by_name(left: Relation, right: Relation, allow_missing: bool) -> Relation:
    outputs = [*left.outputs, *(output for output in right.outputs if output.field.name not in left.schema)]

    def item(side: Relation, field: Field) -> Item:
        if field.name in side.schema:
            return Item.of(side.find(field.name))
        if not allow_missing:
            raise AnalysisException(
                f"only one side of unionByName has the column {shown(field.name)}. "
                "Pass allowMissingColumns=True to fill it with nulls."
            )
        return Item(cast(literal(None), field.type), Field(field.name, field.type))

    return union(*(operators.project(side, [item(side, o.field) for o in outputs]) for side in (left, right)))


def intersect(left: Relation, right: Relation, distinct: bool) -> Relation:
    rows = _matched(*_widened(left, right, "an intersection"), "SEMI", distinct)
    return rows.showing(
        a if b.field.nullable else a._replace(field=replace(a.field, nullable=False))
        for a, b in zip(rows.outputs, right.outputs)
    )


def subtract(left: Relation, right: Relation, distinct: bool) -> Relation:
    return _matched(*_widened(left, right, "a difference"), "ANTI", distinct)


def _matched(left: Relation, right: Relation, kind: str, distinct: bool) -> Relation:
    """Without `distinct`, the nth copy of a row matches only the nth copy on the other side."""
    if distinct:
        pair = joins.Pair.of(operators.drop_duplicates(left, left.outputs), right)
    else:
        pair = joins.Pair.of(_counted(left), _counted(right))
    equal = [
        apply("<=>", [Term.of(a), Term.of(b)]) for a, b in zip(pair.before[0].outputs, pair.right.outputs)
    ]
    return replace(joins.joined(pair, kind, equal), outputs=left.outputs, lineage=left.lineage)


def _counted(relation: Relation) -> Relation:
    terms, copy = list(map(Term.of, relation.outputs)), Output.new(Field("copy", LONG, nullable=False))
    sql = f"row_number() OVER (PARTITION BY {', '.join(map(str, terms))} ORDER BY position)"
    made = {copy.slot: derive(sql, LONG, *terms)}
    rows = queries.over(
        {"rows": relation}, "FROM rows", order=["position"], doing="copies", made=made, keys_from="rows"
    )
    return replace(rows, outputs=(*relation.outputs, copy))
