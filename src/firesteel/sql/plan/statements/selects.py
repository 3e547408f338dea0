"""Queries: SELECT, set operations, and the clauses that may end either."""

from sqlglot import exp

from firesteel.core.errors import AnalysisException, shown
from firesteel.sql.expressions.dialect import Tree, text_of
from firesteel.sql.plan import operators, selecting, sets, sorting
from firesteel.sql.plan.relation import Relation
from firesteel.sql.plan.statements import groups, tables
from firesteel.sql.plan.statements.clauses import allow, alone, row_count
from firesteel.sql.refusals import Unsupported

_ENDINGS = {"with_", "order", "sort", "cluster", "distribute", "limit", "offset"}
_CLAUSES = {"expressions", "from_", "joins", "laterals", "where", "group", "having", "windows", "distinct"}


def query(tree: Tree) -> Relation:
    bind_common_tables(tree)
    order = _order(tree)
    if isinstance(tree, exp.Select):
        allow(tree, {*_CLAUSES, *_ENDINGS, "hint"})
        relation = _select(tree, [] if tree.args.get("distinct") else order)
        order = order if tree.args.get("distinct") else []
    elif isinstance(tree, exp.SetOperation):
        allow(tree, {"this", "expression", "distinct", *_ENDINGS})
        relation = alone(_combined(tree))
    elif isinstance(tree, exp.Subquery):
        allow(tree, {"this", "alias", "joins", "pivots", "sample", *_ENDINGS})
        relation = query(tree.this)
    elif isinstance(tree, exp.Values | exp.Table):
        relation = tables.joined(tree, tree.args.get("joins") or [], None)
    else:
        raise Unsupported(f"the statement {shown(text_of(tree))}")
    if order:
        relation = sorting.order_by(relation, order)
    if offset := tree.args.get("offset"):
        relation = operators.skip(relation, row_count(offset, "OFFSET"))
    if (limit := tree.args.get("limit")) and not _is_all(limit.expression):
        relation = relation.limit(row_count(limit, "LIMIT"))
    return relation


def bind_common_tables(tree: Tree) -> None:
    if not (common := tree.args.get("with_")):
        return
    allow(common, {"expressions"})
    body = [part for part in tree.iter_expressions() if part is not common]
    for place, definition in enumerate(common.expressions, 1):
        relation = tables.named(query(definition.this), definition)
        tables.bind([*common.expressions[place:], *body], definition.alias, relation)


def _is_all(tree: Tree | None) -> bool:
    return isinstance(tree, exp.Var) and tree.name.upper() == "ALL"


def _order(tree: Tree) -> list[Tree]:
    """All the rows are one partition, so SORT BY sorts them all."""
    clause = tree.args.get("order") or tree.args.get("sort") or tree.args.get("cluster")
    keys = clause.expressions if clause else []
    if len(keys) == 1 and _is_all(keys[0].this):
        if not isinstance(tree, exp.Select) or tree.is_star:
            raise Unsupported("ORDER BY ALL without a list of columns")
        numbers = map(exp.Literal.number, range(1, len(tree.expressions) + 1))
        return [exp.Ordered(**{**keys[0].args, "this": number}) for number in numbers]
    return keys


def _combined(tree: exp.SetOperation) -> Relation:
    left, right, distinct = query(tree.this), query(tree.expression), bool(tree.args.get("distinct"))
    if isinstance(tree, exp.Union):
        return operators.distinct(sets.union(left, right)) if distinct else sets.union(left, right)
    return (sets.intersect if isinstance(tree, exp.Intersect) else sets.subtract)(left, right, distinct)


def _select(tree: exp.Select, order: list[Tree]) -> Relation:
    _inline_windows(tree)
    relation = tables.rows_of(tree)
    if condition := tree.args.get("where"):
        relation = operators.where(relation, condition.this)
    having = tree.args["having"].this if tree.args.get("having") else None
    grouping = groups.grouping(tree, relation)
    relation = selecting.select(relation, tree.expressions, having=having, order=order, **grouping)
    if distinct := tree.args.get("distinct"):
        allow(distinct, set())
        relation = operators.distinct(relation)
    return relation


def _inline_windows(tree: exp.Select) -> None:
    """Writes each window of the WINDOW clause where its name stands."""
    known = {window.name.lower(): window for window in tree.args.get("windows") or []}
    for window in list(tree.find_all(exp.Window)) if known else ():
        for _ in known:  # One name may stand for another.
            if window.parent_select is tree and (name := window.alias):
                if name.lower() not in known:
                    raise AnalysisException(f"there is no window {shown(name)}. Define it after WINDOW.")
                window.args.update({k: v for k, v in known[name.lower()].args.items() if v and k != "this"})
                window.args["alias"] = known[name.lower()].args.get("alias")
