"""Joins. Rows come in the order of the left side, then of the right; a right join has it the other way."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlglot import exp

from firesteel.core.errors import AnalysisException, IllegalArgumentException, shown
from firesteel.core.schema import Field
from firesteel.sql.expressions import names
from firesteel.sql.expressions.analysis import Scope
from firesteel.sql.expressions.casts import given
from firesteel.sql.expressions.dialect import Tree, conjuncts, noted
from firesteel.sql.expressions.entries import Item
from firesteel.sql.expressions.function_table import apply
from firesteel.sql.expressions.terms import BOOLEAN, Term
from firesteel.sql.plan import operators, queries
from firesteel.sql.plan.groups import summarises
from firesteel.sql.plan.lineage import Lineage, hidden_slots, slots_now
from firesteel.sql.plan.relation import Output, Relation
from firesteel.sql.plan.windows import after
from firesteel.sql.refusals import Unsupported

_KINDS = {
    **dict.fromkeys(["inner", "cross"], "INNER"),
    **dict.fromkeys(["left", "leftouter"], "LEFT"),
    **dict.fromkeys(["right", "rightouter"], "RIGHT"),
    **dict.fromkeys(["outer", "full", "fullouter"], "FULL"),
    **dict.fromkeys(["semi", "leftsemi"], "SEMI"),
    **dict.fromkeys(["anti", "leftanti"], "ANTI"),
}


def kind_of(how: str) -> str:
    if (kind := _KINDS.get(str(how).lower().replace("_", ""))) is None:
        raise IllegalArgumentException(
            f"{shown(how)} is not a kind of join. Use inner, cross, left, right, full, semi or anti."
        )
    return kind


class Pair(NamedTuple):
    """Two relations that meet in one query. The right one has new slots, since they may share some.

    The columns of each end with the keys that earlier joins have hidden.
    """

    left: Relation
    right: Relation
    before: tuple[Relation, Relation]
    right_outputs: Sequence[Output]  # in their old slots

    @staticmethod
    def of(left: Relation, right: Relation) -> "Pair":
        lefts, rights = ((*side.outputs, *names.hidden(side)) for side in (left, right))
        apart = queries.apart(right.showing(rights))
        outputs = tuple(old._replace(slot=new.slot) for old, new in zip(rights, apart.outputs))
        return Pair(left.showing(lefts), replace(apart, outputs=outputs), (left, right), rights)

    def result(self, rows: Relation, lefts: Sequence[Output], rights: Sequence[Output]) -> Relation:
        """The rows, in which the columns of the sides have become these."""
        shown_now: list[Output] = []
        hidden, sides = set(), []
        for side, old, new in zip(self.before, (self.left.outputs, self.right_outputs), (lefts, rights)):
            shown_now += new[: len(side.outputs)]
            hidden |= {output.slot for output in new[len(side.outputs) :]}
            sides.append((side.lineage, {a.slot: b.slot for a, b in zip(old, new)}))
        lineage = Lineage(sides=tuple(sides if rights else sides[:1]), hidden=frozenset(hidden))
        return replace(rows, outputs=(*lefts, *rights), earlier=None, lineage=lineage).showing(shown_now)

    def side_by_side(self) -> Relation:
        """Only for looking up names."""
        return self.result(self.left, self.left.outputs, self.right.outputs)

    def with_steps(self, terms: Sequence[Term]) -> tuple["Pair", list[Term], list[Term]]:
        """Each side after the steps that read it alone; the terms that are then ready; and the others."""
        slots = [{output.slot for output in side.outputs} for side in (self.left, self.right)]
        sides, done = [self.left, self.right], set()
        for slot, step in {slot: step for term in terms for slot, step in term.steps.items()}.items():
            if (place := next((n for n in (0, 1) if slots[n].issuperset(step.inputs)), None)) is not None:
                sides[place] = after(sides[place], [step])
                slots[place].add(slot)
                done.add(slot)
        ready = [term for term in terms if done.issuperset(term.steps)]
        late = [term for term in terms if not done.issuperset(term.steps)]
        return self._replace(left=sides[0], right=sides[1]), ready, late


def join(left: Relation, right: Relation, kind: str, condition: Tree | None = None) -> Relation:
    pair = Pair.of(left, right)
    scope = Scope(pair.side_by_side())
    trees = conjuncts(_across(condition, pair, scope.relation)) if condition else []
    terms = [operators.row_wise(scope.term(tree), "a join") for tree in trees]
    return joined(pair, kind, terms).consulting(scope.consulted)


def _across(tree: Tree, pair: Pair, both: Relation) -> Tree:
    """An equality between a column and itself compares the left side's copy with the right side's."""
    if isinstance(tree, exp.And | exp.Or):
        return type(tree)(
            this=_across(tree.this, pair, both), expression=_across(tree.expression, pair, both)
        )
    if not isinstance(tree, exp.EQ | exp.NEQ | exp.NullSafeEQ):
        return tree
    columns = [tree.this, tree.expression]
    if (slot := tree.this.meta.get("slot")) is None or slot != tree.expression.meta.get("slot"):
        return tree
    meant = set().union(*(slots_now(both.lineage, column.meta.get("frame"), slot) for column in columns))
    copies, written = slots_now(both.lineage, None, slot), {column.name.lower() for column in columns}

    def copy_in(side: Relation) -> Iterator[Tree]:
        named = {output.slot for output in side.outputs if output.field.name.lower() in written}
        if len(found := named & meant or named & copies) == 1:
            column = exp.Column(this=exp.Identifier(this=tree.this.name))
            yield noted(column, slot=found.pop())

    columns = [*copy_in(pair.left), *copy_in(pair.right)]
    return type(tree)(this=columns[0], expression=columns[1]) if len(columns) == 2 else tree


def joined(pair: Pair, kind: str, conditions: Sequence[Term]) -> Relation:
    pair, ready, late = pair.with_steps([given(term, BOOLEAN) for term in conditions])
    if late and kind != "INNER":
        raise Unsupported(f"{shown(late[0].name)}, which reads both sides, in a {kind.lower()} join")
    filters = kind in ("SEMI", "ANTI")
    # A column that both sides have leaves its slot on both, so that neither can be taken for the other.
    shared = {o.slot for o in pair.left.outputs} & {o.slot for o in pair.right_outputs if not filters}
    lefts = _after(pair.left.outputs, shared, nullable=kind in ("RIGHT", "FULL"))
    rights = [] if filters else _after(pair.right_outputs, shared, nullable=kind in ("LEFT", "FULL"))
    moves = [*zip(lefts, pair.left.outputs), *zip(rights, pair.right.outputs)]
    order = ["l.position"] if filters else ["l.position", "r.position"]
    rows = queries.over(
        {"l": pair.left, "r": pair.right},
        f"FROM l {kind} JOIN r ON {' AND '.join(map(str, ready)) or 'true'}",
        order=order[::-1] if kind == "RIGHT" else order,
        doing="join",
        used=ready,
        made={new.slot: Term.of(old) for new, old in moves if new.slot != old.slot},
        keys_from="l" if filters else None,
        streams={"RIGHT": "r", "FULL": None}.get(kind, "l"),
        is_product=kind == "INNER" and not any(term.inputs for term in ready),
        # In a loop of joins to a frame's own aggregates, each round would double the work.
        shared="r"
        if summarises(pair.right, pair.left)
        else "l"
        if summarises(pair.left, pair.right)
        else None,
    )
    for term in late:
        rows = operators.keep(rows, term)
    return pair.result(rows.noting("join", how=kind.lower()), lefts, rights)


def _after(outputs: Sequence[Output], shared: set[str], nullable: bool) -> list[Output]:
    slots = {o.slot: Output.new(o.field).slot if o.slot in shared else o.slot for o in outputs}
    return [
        o._replace(field=replace(o.field, nullable=True) if nullable else o.field, slot=slots[o.slot])
        for o in outputs
    ]


def join_on_names(left: Relation, right: Relation, kind: str, on: Sequence[str]) -> Relation:
    """Each key is shown once, and first."""
    pair = Pair.of(left, right)
    places = [(_place(left, name, "left"), _place(right, name, "right")) for name in on]
    equal = [apply("=", [Term.of(left.outputs[a]), Term.of(pair.right.outputs[b])]) for a, b in places]
    rows, width = joined(pair, kind, equal), len(left.outputs)
    keys = {place for a, b in places for place in (a, width + b)}

    def shown_key(a: int, b: int) -> Item:
        if kind != "FULL":
            return Item.of(rows.outputs[width + b if kind == "RIGHT" else a])
        either = apply("coalesce", [Term.of(rows.outputs[a]), Term.of(rows.outputs[width + b])])
        return Item(either, Field(rows.outputs[a].field.name, either.type))

    others = (Item.of(output) for place, output in enumerate(rows.outputs) if place not in keys)
    result = operators.project(rows, [*(shown_key(a, b) for a, b in places), *others])
    if len(rows.outputs) == width or not rows.lineage:
        return result
    hidden = {rows.outputs[place].slot for place in keys} - {output.slot for output in result.outputs}
    return replace(result, lineage=replace(rows.lineage, hidden=hidden_slots(rows.lineage) | hidden))


def _place(side: Relation, name: str, which: str) -> int:
    """Of several columns with the name, Spark takes the first."""
    known = [output.field.name.lower() for output in side.outputs]
    if name.lower() in known:
        return known.index(name.lower())
    try:
        return side.outputs.index(side.find(name))
    except AnalysisException as error:
        raise AnalysisException(f"on the {which} side of the join, {error}") from None
