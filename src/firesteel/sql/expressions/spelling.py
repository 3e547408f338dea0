"""A condition as text for a frame's history, where a tree would keep functions and their data alive."""

import re
from decimal import Decimal
from itertools import islice

from sqlglot import exp

from firesteel.sql.expressions.analysis import BINARY
from firesteel.sql.expressions.dialect import Tree, text_of

_SIGNS = {kind: sign.upper() for kind, sign in BINARY.items()} | {
    exp.NEQ: "!=",
    exp.NullSafeNEQ: "IS DISTINCT FROM",
    exp.DPipe: "||",
    exp.Is: "IS",
    exp.ILike: "ILIKE",
}
_MOST_DEPTH, _MOST_ITEMS = 100, 100


def spelled(tree: Tree, depth: int = 0) -> str:
    """For reading, not for running. Every text value is in single quotes, so that it can be masked."""

    def inner(part: Tree) -> str:
        return spelled(part, depth + 1)

    def listed(parts: list[Tree]) -> str:
        return ", ".join([*map(inner, parts[:_MOST_ITEMS]), *["..."] * (len(parts) > _MOST_ITEMS)])

    negation = "NOT " if tree.args.get("negate") else ""
    match tree:
        case _ if depth > _MOST_DEPTH:
            return "..."
        case exp.Placeholder():
            return _value(tree.meta.get("value"))
        case exp.Literal() | exp.RawString():
            return tree.name if tree.is_number else _value(tree.name)
        case exp.Boolean() | exp.Null():
            return _value(tree.this)
        case exp.Column():
            return ".".join(_name(part.name) for part in tree.parts)
        case exp.Query():
            return "subquery()"
        case exp.Paren() | exp.Alias():
            return inner(tree.this)
        case exp.Not() | exp.Neg():
            return f"({'NOT' if isinstance(tree, exp.Not) else '-'} {inner(tree.this)})"
        case exp.Anonymous():
            return f"{tree.name}({listed(tree.expressions)})"
        case exp.In():
            return f"({inner(tree.this)} IN ({listed(tree.expressions) or 'subquery()'}))"
        case exp.Between():
            return f"({inner(tree.this)} BETWEEN {inner(tree.args['low'])} AND {inner(tree.args['high'])})"
        case exp.Cast():
            to = tree.args["to"]
            kind = text_of(to) if isinstance(to.this, exp.DataType.Type) else to.this
            return f"{'TRY_' * isinstance(tree, exp.TryCast)}CAST({inner(tree.this)} AS {kind})"
        case exp.Interval():
            return " ".join(["INTERVAL", *map(inner, tree.iter_expressions())])
        case exp.IntervalSpan():
            return f"{inner(tree.this)} TO {inner(tree.expression)}"
        case exp.Case():
            parts = [inner(tree.this)] if tree.this else []
            parts += (f"WHEN {inner(way.this)} THEN {inner(way.args['true'])}" for way in tree.args["ifs"])
            parts += [f"ELSE {inner(default)}"] if (default := tree.args.get("default")) else []
            return f"CASE {' '.join(parts)} END"
        case exp.Var() | exp.Identifier():
            return _name(tree.name)
        case _ if type(tree) in _SIGNS:
            return f"({negation}{inner(tree.this)} {_SIGNS[type(tree)]} {inner(tree.expression)})"
    return f"{negation}{tree.key}({listed(list(islice(tree.iter_expressions(), _MOST_ITEMS + 1)))})"


def _name(name: str) -> str:
    return name if re.fullmatch(r"[\w.*]+", name) else f"`{name.replace('`', '')}`"


def _value(value: object) -> str:
    if value is None or isinstance(value, bool):
        return "NULL" if value is None else str(value).upper()
    if isinstance(value, int | float | Decimal):
        return str(value)
    if isinstance(value, str) or hasattr(value, "isoformat"):
        return "'" + str(value).replace("\\", "\\\\").replace("'", "\\'") + "'"
    return "..."
