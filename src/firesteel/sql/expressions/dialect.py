"""Spark's SQL text as sqlglot trees, and the few kinds of node that Columns add."""

import re
from typing import Any

import pyarrow as pa
import sqlglot
from sqlglot import TokenType, exp
from sqlglot.dialects.spark import Spark

from firesteel.core.errors import shown
from firesteel.sql.refusals import Unsupported
from firesteel.sql.utils import ParseException

Tree = exp.Expr

_Kind = exp.DataType.Type
_ATOMS = {
    _Kind.NULL: pa.null(),
    _Kind.BOOLEAN: pa.bool_(),
    _Kind.TINYINT: pa.int8(),
    _Kind.SMALLINT: pa.int16(),
    _Kind.INT: pa.int32(),
    _Kind.BIGINT: pa.int64(),
    _Kind.FLOAT: pa.float32(),
    _Kind.DOUBLE: pa.float64(),
    _Kind.TEXT: pa.string(),
    _Kind.VARCHAR: pa.string(),
    _Kind.CHAR: pa.string(),
    _Kind.BINARY: pa.binary(),
    _Kind.DATE: pa.date32(),
    _Kind.TIMESTAMPTZ: pa.timestamp("us", "UTC"),
    _Kind.TIMESTAMPLTZ: pa.timestamp("us", "UTC"),
    _Kind.TIMESTAMPNTZ: pa.timestamp("us"),
}


def _extract(parser: Any) -> Tree:
    """EXTRACT(field FROM source), where the field is any word."""
    field = parser._advance_any(ignore_reserved=True)
    parser._match_set((TokenType.FROM, TokenType.COMMA))
    return call("extract", constant(field and field.text), parser._parse_bitwise() or exp.Null())


class AsWritten(Spark):
    """Leaves every call as its name and arguments, so that our table of functions alone gives it meaning."""

    class Parser(Spark.Parser):  # type: ignore[valid-type, misc]
        FUNCTIONS: dict[str, Any] = {}
        FUNCTION_PARSERS = {
            name: Spark.Parser.FUNCTION_PARSERS[name]
            for name in ("CAST", "TRY_CAST", "TRIM", "SUBSTRING", "POSITION")
        } | {"EXTRACT": _extract}
        TERM = {**Spark.Parser.TERM, TokenType.DPIPE: exp.DPipe}  # In Spark, || binds as tightly as +.
        ARRAY_CONSTRUCTORS: dict[str, Any] = {}  # `list[0]` is an item of a column, not a new list.
        NO_PAREN_FUNCTION_PARSERS = {
            name: read for name, read in Spark.Parser.NO_PAREN_FUNCTION_PARSERS.items() if name != "TRANSFORM"
        }
        TABLE_ALIAS_TOKENS = Spark.Parser.TABLE_ALIAS_TOKENS | {TokenType.DISTINCT}
        PLACEHOLDER_PARSERS = {
            **Spark.Parser.PLACEHOLDER_PARSERS,
            TokenType.PLACEHOLDER: lambda self: noted(exp.Placeholder(), start=self._prev.start),
        }

        _reread = 0

        def _retreat(self, index: int) -> None:
            """sqlglot reads `struct(...)` as a type and then as a call, which doubles with each level."""
            self._reread += abs(self._index - index)
            if self._reread > 100_000 + 50 * len(self._tokens):
                raise RecursionError
            super()._retreat(index)

        def _warn_unsupported(self) -> None:
            """We refuse such a statement ourselves."""


def parse(text: str, into: Any = None) -> Tree:
    """A statement or an expression."""
    try:
        tree = sqlglot.parse_one(text, dialect=AsWritten, into=into)
    except sqlglot.errors.SqlglotError as error:
        first = (getattr(error, "errors", None) or [{}])[0]
        place = f" near {shown(first['highlight'])}" if first.get("highlight") else ""
        raise ParseException(f"the SQL {shown(text, 200)} is not well formed{place}.") from None
    except RecursionError:
        raise ParseException(f"the SQL {shown(text, 200)} nests too deeply. Flatten it.") from None
    trees = tree.expressions if isinstance(tree, exp.Block) else [tree]
    trees = [each for each in trees if each and not isinstance(each, exp.Semicolon)]
    if len(trees) != 1:
        raise ParseException(f"the SQL {shown(text, 200)} holds {len(trees)} statements. Run one at a time.")
    return trees[0]


def parse_type(text: str) -> pa.DataType:
    """One type, or a list of columns as a struct."""
    is_one = re.fullmatch(r"\w+\s*(\(.*\)|<.*>)?", text.strip(), re.DOTALL)
    try:
        return type_of(parse(text if is_one else f"struct<{text}>", exp.DataType))
    except ParseException:
        raise ParseException(
            f"{shown(text, 200)} is not a type or a schema. Write 'double', or 'name string, age int'."
        ) from None


def type_of(tree: Tree) -> pa.DataType:
    parts = tree.expressions
    if tree.this in _ATOMS:
        return _ATOMS[tree.this]
    if tree.this == _Kind.DECIMAL:
        if len(parts) > 2 or not all(re.fullmatch("[0-9]{1,9}", part.name) for part in parts):
            raise ParseException(f"{shown(text_of(tree))} is not a type. Write it as decimal(10,2).")
        precision, scale = [int(part.name) for part in parts] + [10, 0][len(parts) :]
        if not 0 <= scale <= precision <= 38 or not precision:
            raise ParseException(f"decimal({precision},{scale}) is not a type. It can have 1 to 38 digits.")
        return pa.decimal128(precision, scale)
    if tree.this == _Kind.ARRAY and parts:
        return pa.list_(pa.field("element", type_of(parts[0])))
    if tree.this == _Kind.MAP and len(parts) == 2:
        return pa.map_(*map(type_of, parts))
    if tree.this == _Kind.STRUCT:
        if not all(part.args.get("kind") for part in parts):
            raise ParseException(f"every field of {shown(text_of(tree))} needs a name and a type.")
        return pa.struct(
            pa.field(part.name, type_of(part.args["kind"]), _may_be_null(part)) for part in parts
        )
    raise Unsupported(f"the type {shown(text_of(tree))}")


def _may_be_null(field: Tree) -> bool:
    rules = field.args.get("constraints") or []
    return not any(isinstance(rule.kind, exp.NotNullColumnConstraint) for rule in rules)


def conjuncts(tree: Tree) -> list[Tree]:
    """The conditions that AND joins."""
    found, waiting = [], [tree]
    while waiting:
        if isinstance(node := waiting.pop(), exp.And):
            waiting += [node.expression, node.this]
        elif isinstance(node, exp.Paren):
            waiting.append(node.this)
        else:
            found.append(node)
    return found


def text_of(tree: Tree) -> str:
    return tree.sql(dialect=Spark)


def noted(tree: Tree, **notes: Any) -> Tree:
    """Notes carry what SQL text cannot: a Python value, a slot, metadata, or the name that Spark shows."""
    tree.meta.update(notes)
    return tree


def constant(value: Any) -> Tree:
    return noted(exp.Placeholder(this=repr(value)), value=value)


def call(name: str, *arguments: Tree) -> Tree:
    return exp.Anonymous(this=name, expressions=list(arguments))
