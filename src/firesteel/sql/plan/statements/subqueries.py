"""Queries within expressions: scalar ones, IN and EXISTS. The WHERE of one may name outer columns."""

from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa
from sqlglot import exp

from firesteel.core.errors import AnalysisException, shown
from firesteel.core.schema import Field
from firesteel.sql.expressions import names
from firesteel.sql.expressions.analysis import Scope
from firesteel.sql.expressions.casts import alike, cast, given
from firesteel.sql.expressions.dialect import Tree, conjuncts, text_of
from firesteel.sql.expressions.function_table import apply
from firesteel.sql.expressions.literals import literal
from firesteel.sql.expressions.terms import BOOLEAN, Term, derive
from firesteel.sql.plan import joins, operators, queries, selecting
from firesteel.sql.plan.relation import Output, Relation
from firesteel.sql.plan.statements import selects, tables
from firesteel.sql.plan.statements.clauses import parts
from firesteel.sql.plan.windows import WindowStep, after
from firesteel.sql.refusals import Unsupported

_SIMPLE = {"expressions", "from_", "joins", "laterals", "where", "with_"}


def subquery(outer: Scope, tree: Tree) -> Term:
    inner = (tree.args["query"] if isinstance(tree, exp.In) else tree).this
    if correlated := _correlated(inner):
        rows, links = correlated
    else:
        rows, links = selects.query(inner), []
    outer.consulted.append(rows.past)
    if isinstance(tree, exp.Subquery):
        term = _for_each_row(outer, inner, rows, links) if links else _only_value(rows, inner)
        return term.named("scalarsubquery()")
    rows = _apart(rows)
    scope = Scope(rows, outer=outer)
    conditions = [given(scope.term(link), BOOLEAN) for link in links]
    listed = [item.term for each in inner.expressions for item in scope.items(each)] if links else None
    if any(term.measures for term in listed or ()):
        raise Unsupported(f"an aggregate in the correlated subquery {shown(text_of(inner))}")
    source = f"FROM r WHERE {' AND '.join(map(str, conditions)) or 'true'}"
    if isinstance(tree, exp.Exists):
        found = derive(f"EXISTS (SELECT 1 {source})", BOOLEAN, *conditions, nullable=False)
        return _attached(found, rows).named("exists()")
    choices = listed or list(map(Term.of, rows.outputs))
    if isinstance(tree.this, exp.Tuple):
        return _attached(
            _row_in(list(map(outer.term, tree.this.expressions)), choices, source, conditions), rows
        )
    value, choice = alike([outer.term(tree.this), _one(choices, inner)])
    found = derive(f"{value} IN (SELECT {choice} {source})", BOOLEAN, value, choice, *conditions)
    nullable = value.nullable or choice.nullable
    return _attached(replace(found, nullable=nullable), rows).named(f"({value.name} IN (listquery()))")


def _row_in(values: list[Term], choices: list[Term], source: str, conditions: list[Term]) -> Term:
    """`(a, b) IN (...)`. Without a match, it is null if some row differs only where there are nulls."""
    if len(values) != len(choices):
        raise AnalysisException(
            f"IN has {len(values)} columns before it, but {len(choices)} in its subquery."
        )
    equal = [apply("=", list(pair)) for pair in zip(values, choices)]
    same = " AND ".join(map(str, equal))
    # Asked for each side's nulls apart, so that DuckDB pairs only those rows with all of the other side.
    unknown = " OR ".join(
        f"EXISTS (SELECT 1 {source} AND ({' OR '.join(f'{t} IS NULL' for t in side)}) AND ({same}) IS NULL)"
        for side in (values, choices)
    )
    sql = f"CASE WHEN EXISTS (SELECT 1 {source} AND {same}) THEN true WHEN NOT ({unknown}) THEN false END"
    fields = ", ".join(f"'{value.name}', {value.name}" for value in values)
    return derive(sql, BOOLEAN, *equal, *conditions).named(f"(named_struct({fields}) IN (listquery()))")


def _correlated(inner: Tree) -> tuple[Relation, list[Tree]] | None:
    """If WHERE names outer columns: the rows that pass its other conditions, and those that name them."""
    if not isinstance(inner, exp.Select) or not inner.args.get("where"):
        return None
    selects.bind_common_tables(inner)
    rows, links = tables.rows_of(inner), []
    for part in conjuncts(inner.args["where"].this):
        if all(_are_inner(rows, part)):
            rows = operators.where(rows, part)
        else:
            links.append(part)
    if links and parts(inner) - _SIMPLE:
        raise Unsupported(f"clauses after WHERE in {shown(text_of(inner))}, which names a column not its own")
    return (rows, links) if links else None


def _are_inner(rows: Relation, tree: Tree) -> list[bool]:
    nodes = tree.walk(prune=lambda node: isinstance(node, exp.Query))
    return [bool(names.find(rows, node)) for node in nodes if isinstance(node, exp.Column)]


def _apart(rows: Relation) -> Relation:
    pair = joins.Pair.of(rows, rows)
    return pair.right.showing(pair.right.outputs[: len(rows.outputs)])


def _one(terms: Sequence[Term], inner: Tree) -> Term:
    if len(terms) != 1:
        raise AnalysisException(f"the subquery {shown(text_of(inner))} has {len(terms)} columns. Select one.")
    return terms[0]


def _only_value(rows: Relation, inner: Tree) -> Term:
    """It is computed at once, and is then a literal."""
    kind = _one(list(map(Term.of, rows.outputs)), inner).type
    if len(values := rows.limit(2).table().column(0).to_pylist()) > 1:
        raise AnalysisException(f"the subquery {shown(text_of(inner))} has several rows. Aggregate them.")
    return _fixed(values[0] if values else None, kind)


def _fixed(value: object, kind: pa.DataType) -> Term:
    term = cast(literal(value), kind)
    return derive(term.sql, kind, term, nullable=True)


def _for_each_row(outer: Scope, inner: Tree, rows: Relation, links: list[Tree]) -> Term:
    """An aggregate of the rows that equal the outer row in some keys, from one grouping by those keys."""
    keys, others = [], []
    for link in links:
        sides = [link.this, link.expression] if isinstance(link, exp.EQ) else []
        sides.sort(key=lambda side: any(_are_inner(rows, side)))
        if not sides or any(_are_inner(rows, sides[0])) or not all(_are_inner(rows, sides[1])):
            raise Unsupported(f"the condition {shown(text_of(link))} in a scalar subquery")
        others.append(outer.term(sides[0]))
        keys.append(sides[1])
    if not any(Scope(rows).term(tree).measures for tree in inner.expressions):
        raise AnalysisException(f"the subquery {shown(text_of(inner))} must aggregate. Use max or first.")
    of_none = _only_value(selecting.select(rows.limit(0), inner.expressions), inner)
    groups = _apart(selecting.select(rows, [*keys, *inner.expressions], group=keys))
    *own, value = map(Term.of, groups.outputs)
    equal = [apply("=", list(pair)) for pair in zip(own, others)]
    source = f"FROM r WHERE {' AND '.join(map(str, equal))}"
    sql = f"(SELECT {value} {source})"
    if of_none.sql != _fixed(None, of_none.type).sql:  # Such as a count's 0, which costs a second join.
        sql = f"CASE WHEN EXISTS (SELECT 1 {source}) THEN {sql} ELSE {of_none} END"
    return _attached(derive(sql, value.type, value, of_none, *equal, nullable=True), groups)


def _attached(term: Term, rows: Relation) -> Term:
    """A slot for a term whose SQL reads `rows` as the table r."""
    own, steps = {output.slot for output in rows.outputs}, {}
    for slot, step in term.steps.items():
        if own.isdisjoint(step.inputs):
            steps[slot] = step
        elif own.issuperset(step.inputs):
            rows, own = after(rows, [step]), own | {slot}
        else:
            raise Unsupported(f"{shown(term.name)}, which reads both a subquery and the outer row")
    output = Output.new(Field(term.name, term.type, term.nullable))

    def widen(relation: Relation) -> Relation:
        result = queries.over(
            {"l": relation, "r": rows},
            "FROM l",
            made={output.slot: term},
            order=["l.position"],
            keys_from="l",
            doing="a subquery",
        )
        return replace(relation, source=result.source, operations=())

    inputs = tuple(slot for slot in term.inputs if slot not in own)
    steps[output.slot] = WindowStep(inputs, (output.stored,), lambda block: block, widen=widen)
    return replace(Term.of(output), steps=steps, measures=term.measures)
