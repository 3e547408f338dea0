"""From a sqlglot tree to a term: names are resolved, and every call goes through the table of functions."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

from sqlglot import exp

from firesteel.core.errors import AnalysisException, shown
from firesteel.core.history import History
from firesteel.sql.expressions import names
from firesteel.sql.expressions.aggregation import aggregation, is_aggregation
from firesteel.sql.expressions.call_forms import as_call
from firesteel.sql.expressions.casts import cast, try_cast
from firesteel.sql.expressions.dialect import Tree, text_of, type_of
from firesteel.sql.expressions.entries import Item, items_of, struct_of
from firesteel.sql.expressions.function_table import GENERATORS, apply, canonical, rule_for
from firesteel.sql.expressions.literals import literal
from firesteel.sql.expressions.terms import Term
from firesteel.sql.plan.relation import Relation
from firesteel.sql.refusals import Unsupported
from firesteel.sql.rules import lambdas
from firesteel.sql.rules.nested import part_of
from firesteel.sql.types import simple_name

BINARY: dict[type[Tree], str] = {
    exp.Add: "+",
    exp.Sub: "-",
    exp.Mul: "*",
    exp.Div: "/",
    exp.Mod: "%",
    exp.IntDiv: "div",
    exp.EQ: "=",
    exp.NEQ: "=",
    exp.NullSafeEQ: "<=>",
    exp.NullSafeNEQ: "<=>",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
    exp.And: "and",
    exp.Or: "or",
    exp.DPipe: "concat",
    exp.Like: "like",
    exp.RegexpLike: "rlike",
}
# Rules may repeat an argument, so longer SQL is computed in a step of its own before it can multiply.
_LONGEST_SQL = 2000


@dataclass(frozen=True)
class Scope:
    relation: Relation
    looks_back: bool = False  # whether columns that were dropped can still be named
    keys: Mapping[str, Term] = field(default_factory=dict)  # grouping keys, by their SQL
    # The same by the `id` of their trees, since rand() without a seed differs each time that it is analysed.
    key_trees: Mapping[int, Term] = field(default_factory=dict)
    aliases: Mapping[str, Term] = field(default_factory=dict)  # of the select list, in lower case
    aliases_first: bool = False
    shows_tables: bool = False  # whether `a.x` is named so, as it is within the columns of `agg`
    outer: "Scope | None" = None  # of the query around a subquery
    variables: Mapping[str, Term] = field(default_factory=dict)  # of lambdas, in lower case
    consulted: list[History] = field(default_factory=list)  # the pasts of the subqueries met so far

    def term(self, tree: Tree) -> Term:
        if id(tree) in self.key_trees:
            return self.key_trees[id(tree)]
        # A sum of a thousand columns is a thousand deep on its left, so that side takes no recursion.
        spine = []
        while type(tree) in BINARY:
            spine.append(tree)
            tree = tree.this
        try:
            term = self._settled(self._analyse(tree))
        except RecursionError:
            raise AnalysisException(
                "an expression nests too deeply. Compute it in several columns."
            ) from None
        for node in reversed(spine):
            term = apply(BINARY[type(node)], [term, self.term(node.expression)])
            if isinstance(node, exp.NEQ | exp.NullSafeNEQ) or node.args.get("negate"):
                term = apply("not", [term])
            term = self._settled(term)
        return term

    def _settled(self, term: Term) -> Term:
        if len(term.sql) > _LONGEST_SQL and not term.is_constant and not self.variables:
            term = term.stored()
        return self.keys[term.sql].named(term.name) if term.sql in self.keys else term

    def _analyse(self, tree: Tree) -> Term:
        tree = as_call(tree)
        args = tree.args
        match tree:
            case exp.Placeholder() if "value" in tree.meta:
                return literal(tree.meta["value"])
            case exp.Literal() | exp.RawString():
                return literal(_number(tree.this) if tree.is_number else tree.this)
            case exp.Neg(this=exp.Literal(is_number=True)):
                return literal(_number("-" + tree.this.this))
            case exp.Boolean() | exp.Null():
                return literal(tree.this)
            case exp.Column() if not tree.is_star:
                return self._column(tree)
            case exp.Identifier() if tree.name.lower() in self.variables:
                return self.variables[tree.name.lower()]
            case exp.Subquery() | exp.Exists() | exp.In(args={"query": exp.Expr()}):
                from firesteel.sql.plan.statements.subqueries import subquery

                return subquery(self, tree)
            case exp.Placeholder():
                raise AnalysisException(f"the parameter {text_of(tree)} has no value. Pass it in `args`.")
            case exp.Paren():
                return self.term(tree.this)
            case exp.Alias():
                return self.term(tree.this).named(tree.alias)
            case exp.Cast():
                term, to = self.term(tree.this), tree.meta.get("to") or type_of(args["to"])
                word, convert = ("TRY_CAST", try_cast) if args.get("safe") else ("CAST", cast)
                name = f"{word}({term.name} AS {simple_name(to).upper()})"
                return convert(term, to).named(term.name if to.num_fields else name)
            case _ if is_aggregation(tree):
                return aggregation(self, tree)
            case exp.Anonymous() if "rule" in tree.meta:
                terms = list(map((self._rows if tree.meta["aggregates"] else self).term, tree.expressions))
                listed = ", ".join(term.name for term in terms[: tree.meta["named_by"]])
                term = tree.meta["rule"](*terms)
                return term if tree.meta["named_by"] == -1 else term.named(f"{tree.name}({listed})")
            case exp.Anonymous() if tree.name.lower() == "struct":
                return struct_of(self, tree.expressions)
            case exp.Anonymous():
                return self._call(tree.name, tree.expressions)
            case exp.Not(this=exp.Is(expression=exp.Null())):
                return self._call("isnotnull", [tree.this.this])
            case exp.Is(expression=exp.Null()):
                return self._call("isnotnull" if args.get("negate") else "isnull", [tree.this])
            case exp.Is(expression=exp.Boolean()):
                return self._call("<=>", [tree.this, tree.expression])
            case exp.Not():
                return self._call("not", [tree.this])
            case exp.Neg():
                term = self.term(tree.this)
                return apply("negative", [term]).named(f"(- {term.name})")
            case exp.In() if not any(args.get(key) for key in ("query", "unnest", "field")):
                return self._call("in", [tree.this, *tree.expressions])
            case exp.Between():
                low, high = (
                    self._call(">=", [tree.this, args["low"]]),
                    self._call("<=", [tree.this, args["high"]]),
                )
                return apply("and", [low, high])
            case exp.If():
                return self._call("if", [tree.this, args["true"], args.get("false") or exp.Null()])
            case exp.Case():
                return self._case(tree)
            case exp.Bracket(expressions=[key]):
                return self._call("[]", [tree.this, key])
            case exp.Dot(expression=exp.Identifier()):
                return apply("[]", [self.term(tree.this), literal(tree.name)])
            case exp.Ordered():
                raise AnalysisException("asc() and desc() belong in orderBy.")
        raise Unsupported(f"the expression {shown(text_of(tree))}")

    def _case(self, tree: Tree) -> Term:
        parts = []
        for branch in tree.args["ifs"]:
            condition = self._call("=", [tree.this, branch.this]) if tree.this else self.term(branch.this)
            parts += [condition, self.term(branch.args["true"])]
        default = tree.args.get("default")
        return apply("case", [*parts, self.term(default)] if default else parts)

    @property
    def _rows(self) -> "Scope":
        """The scope of an aggregate's arguments."""
        return replace(self, keys={}, key_trees={}, aliases={})

    def _call(self, name: str, trees: list[Tree]) -> Term:
        rule_for(name)  # An unknown function is the fault to report, whatever its arguments hold.
        if canonical(name) in GENERATORS:
            raise AnalysisException(f"{name} makes rows, so it must be a whole entry of a select.")
        return apply(
            name, list(map(self._argument if canonical(name) in lambdas.RULES else self.term, trees))
        )

    def _argument(self, tree: Tree) -> Any:
        if not isinstance(tree, exp.Lambda):
            return self.term(tree)

        def body(variables: Mapping[str, Term]) -> Term:
            return replace(self, variables={**self.variables, **variables}).term(tree.this)

        return lambdas.Lambda(names=[name.name for name in tree.expressions], body=body)

    def _column(self, tree: exp.Column) -> Term:
        first, *path = names.parts_of(tree)
        is_free = "slot" not in tree.meta
        alias = self.aliases.get(first.lower()) if is_free else None
        if is_free and first.lower() in self.variables:
            term = self.variables[first.lower()]
        elif alias and self.aliases_first and not path:
            term = alias
        elif found := names.find(self.relation, tree, self.looks_back):
            term, written, path = Term.of(found[0]), ".".join([first, *path]), found[1]
            if self.shows_tables and tree.meta.get("dotted") and first.lower() == found[0].table and not path:
                term = term.named(written)
        elif self.outer:
            return self.outer.term(tree)
        else:
            term = alias or Term.of(self.relation.find(".".join([first, *path])))
        for part in path:
            term = part_of(term, literal(part)).named(f"{term.name}.{part}")
        return term

    def items(self, tree: Tree) -> list[Item]:
        return items_of(self, tree)


def _number(text: str) -> int | float | Decimal:
    if len(text) > 1000:
        raise AnalysisException(f"the number {shown(text)} has too many digits. Write it as 1.5e300.")
    if "e" in text.lower():
        return float(text)
    return Decimal(text) if "." in text else int(text)
