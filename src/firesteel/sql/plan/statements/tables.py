"""FROM: views, subqueries, VALUES, joins and lateral views."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce

from sqlglot import exp

from firesteel.core.errors import AnalysisException, shown
from firesteel.core.schema import Field
from firesteel.sql.catalogs.names import dotted
from firesteel.sql.expressions import names
from firesteel.sql.expressions.analysis import Scope
from firesteel.sql.expressions.casts import cast
from firesteel.sql.expressions.dialect import Tree, conjuncts, noted, text_of
from firesteel.sql.expressions.entries import Item
from firesteel.sql.plan import generating, joins, operators, selecting, sets
from firesteel.sql.plan.relation import Relation
from firesteel.sql.plan.sources import from_range
from firesteel.sql.plan.statements.clauses import allow, alone, one_row, whole_number
from firesteel.sql.plan.statements.join_filters import narrowed_tables
from firesteel.sql.plan.statements.row_wise import stays_in_row
from firesteel.sql.plan.views import views
from firesteel.sql.refusals import Unsupported
from firesteel.sql.values import TIMESTAMP


def bind(trees: Iterable[Tree], name: str, relation: Relation) -> None:
    """Within the trees, the name now stands for the relation, whatever it stood for before."""
    for table in (table for tree in trees for table in tree.find_all(exp.Table)):
        if table.name.lower() == name.lower() and not table.db:
            noted(table, relation=lambda: relation)  # sqlglot would copy anything but a function.


def rows_of(select: exp.Select) -> Relation:
    """What WHERE gets."""
    args, relation = select.args, one_row()
    if args.get("from_"):
        condition = args["where"].this if args.get("where") else None
        relation = joined(args["from_"].this, args.get("joins") or [], condition)
    return reduce(_with_lateral_view, args.get("laterals") or [], relation)


def named(relation: Relation, tree: Tree) -> Relation:
    """As a table: under the name and the column names that the tree gives it."""
    outputs, given = relation.outputs, tree.alias_column_names
    if given and len(given) != len(outputs):
        raise AnalysisException(f"{shown(tree.alias)} names {len(given)} columns, but has {len(outputs)}.")
    outputs = tuple(output.named(name) for output, name in zip(outputs, given)) or outputs
    table = tree.alias or (tree.name if isinstance(tree, exp.Table) else None)
    return alone(names.aliased(replace(relation, outputs=outputs), table))


def _table(tree: Tree) -> Relation:
    from firesteel.sql.plan.statements.selects import query

    if isinstance(tree, exp.Values):
        relation = reduce(
            sets.union, (selecting.select(one_row(), row.expressions) for row in tree.expressions)
        )
        relation = relation.showing(output.named(f"col{n}") for n, output in enumerate(relation.outputs, 1))
    elif isinstance(tree, exp.Table):
        allow(tree, {"this", "db", "catalog", "version", "alias", "joins", "pivots", "sample"})
        relation = _looked_up(tree)
    else:
        relation = query(tree)
    is_join_in_brackets = (
        isinstance(tree, exp.Subquery) and isinstance(tree.this, exp.Table) and not tree.alias
    )
    relation = relation if is_join_in_brackets else named(relation, tree)
    if tree.args.get("pivots") or tree.args.get("sample"):
        from firesteel.sql.plan.statements.table_clauses import reshaped

        return reshaped(relation, tree)
    return relation


def _looked_up(table: exp.Table) -> Relation:
    travel = _travel(table.args["version"]) if table.args.get("version") else {}
    if isinstance(table.this, exp.Identifier | exp.Dot) and "relation" not in table.meta:
        return views.view_or_table(view_name(table), travel)._relation
    if travel:
        raise AnalysisException(
            f"{shown(text_of(table.this))} is not a stored table, so it has no past. Drop AS OF."
        )
    if "relation" in table.meta:
        return table.meta["relation"]()
    if table.this.name.lower() == "range" and 1 <= len(table.this.expressions) <= 4:
        return from_range(range(*(whole_number(end, "range") for end in table.this.expressions[:3])))
    raise Unsupported(f"the table {shown(text_of(table.this))}")


def _travel(clause: Tree) -> dict[str, str]:
    """The option of a read that an AS OF stands for."""
    if clause.args["kind"] != "AS OF":
        raise Unsupported(f"the clause {shown(text_of(clause))}")
    term = Scope(one_row()).term(clause.expression)
    if clause.name == "VERSION":
        return {"versionasof": str(term.constant(int | str, "the version"))}
    instant = operators.project(one_row(), [Item(cast(term, TIMESTAMP), Field("", TIMESTAMP))]).table()[0][0]
    if not instant.is_valid:
        raise AnalysisException(f"{shown(term.name)} is not a time. Write one such as '2025-01-31 08:00:00'.")
    return {"as-of-timestamp": str(instant.value // 1000)}


def view_name(table: Tree) -> str:
    return dotted([part.name for part in table.parts] if isinstance(table, exp.Table) else [table.name])


def joined(first: Tree, clauses: Sequence[exp.Join], where: Tree | None) -> Relation:
    """The equalities of WHERE also serve as the conditions of joins that have none."""
    relation, sides = _table(first), [_table(clause.this) for clause in clauses]
    relation, *sides = narrowed_tables([relation, *sides], clauses, where)
    links = (
        [part for part in conjuncts(where) if isinstance(part, exp.EQ) and stays_in_row(part)]
        if where
        else []
    )
    if clauses and all(map(_is_product, clauses)):
        return _product([relation, *sides], links)
    for place, (clause, right) in enumerate(zip(clauses, sides)):
        allow(clause, {"this", "on", "using", "side", "kind", "method"})
        kind = joins.kind_of(clause.kind if clause.kind in ("SEMI", "ANTI") else clause.side or "inner")
        keys = [key.name for key in clause.args.get("using") or []]
        if clause.method:
            keys = [name for name in relation.schema.names if name in right.schema.names]  # in one case
        if keys:
            relation = joins.join_on_names(relation, right, kind, keys)
        elif _is_product(clause) and not any(later.side in ("RIGHT", "FULL") for later in clauses[place:]):
            relation = _product([relation, right], links)
        else:
            relation = joins.join(relation, right, kind, clause.args.get("on"))
    return relation


def _is_product(clause: exp.Join) -> bool:
    is_plain = not (clause.side or clause.method or clause.args.get("using"))
    return is_plain and clause.kind in ("", "CROSS", "INNER") and clause.args.get("on") in (None, exp.true())


def _product(tables: list[Relation], links: Sequence[Tree]) -> Relation:
    """Takes next a table that an equality links to those so far, since any other would multiply them."""
    relation, waiting, order = tables[0], list(range(1, len(tables))), [0]
    while waiting:
        linking = {n: [link for link in links if _links(link, relation, tables[n])] for n in waiting}
        chosen = next((n for n in waiting if linking[n]), waiting[0])
        condition = reduce(lambda a, b: exp.And(this=a, expression=b), linking[chosen] or [exp.true()])
        relation = joins.join(relation, tables[chosen], "INNER", condition)
        waiting.remove(chosen)
        order.append(chosen)
    written = [n for n in order for _ in tables[n].outputs]
    places = sorted(range(len(written)), key=written.__getitem__)
    return relation.showing(relation.outputs[place] for place in places)


def _links(condition: Tree, left: Relation, right: Relation) -> bool:
    columns = condition.find_all(exp.Column)
    homes = {(bool(names.find(left, column)), bool(names.find(right, column))) for column in columns}
    return homes == {(True, False), (False, True)}


def _with_lateral_view(relation: Relation, view: Tree) -> Relation:
    allow(view, {"this", "view", "outer", "alias"})
    aliases = exp.Aliases(this=view.this, expressions=list(map(exp.to_identifier, view.alias_column_names)))
    if not (made := generating.generated(relation, aliases, bool(view.args.get("outer")))):
        raise Unsupported(f"LATERAL VIEW of {shown(text_of(view.this))}")
    relation, items = made
    table = view.alias.lower() or None
    new = (item.term.origin._replace(table=table) for item in items if item.term.origin)
    return relation.showing([*relation.outputs, *new])
