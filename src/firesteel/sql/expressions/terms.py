"""An expression after analysis: DuckDB's SQL for it, Spark's type, and the work that must come first."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.core.block import Block
from firesteel.core.errors import AnalysisException, shown
from firesteel.core.operations import Operation
from firesteel.core.schema import Field
from firesteel.sql.plan import duck
from firesteel.sql.plan.fusion.blockwise import queried
from firesteel.sql.plan.fusion.steps import InSql
from firesteel.sql.plan.relation import Output

NULL, BOOLEAN, STRING, DATE = pa.null(), pa.bool_(), pa.string(), pa.date32()
INT, LONG, FLOAT, DOUBLE = pa.int32(), pa.int64(), pa.float32(), pa.float64()

_VARIES: Any = object()

# Gets each block with the number of each row's group, then how many groups there are. Gives a value for each.
Fold = Callable[[Iterable[tuple[Block, np.ndarray]], int], pa.Array]


@dataclass(frozen=True)
class Measure:
    """One aggregate. A sum of floats is `serial`: DuckDB's threads would change its last bits."""

    term: "Term"
    serial: bool
    fold: Fold | None = None  # computes it in place of DuckDB
    volatile: bool = False  # whether the fold runs a user's function


@dataclass(frozen=True)
class Term:
    sql: str
    type: pa.DataType
    nullable: bool
    name: str = ""
    inputs: Mapping[str, Field] = field(default_factory=dict)  # the slots that `sql` reads
    steps: Mapping[str, Operation] = field(default_factory=dict)  # make some of those slots, in order
    measures: Mapping[str, Measure] = field(default_factory=dict)  # make others, by aggregation
    origin: Output | None = None  # if the term is only a slot
    value: Any = _VARIES
    shortcut: Callable[[Block], Any] | None = None  # gives the values of `sql`, without a query's fixed cost
    # Of a comparison or a connective: its name and arguments, from which `plan.conditions` learns.
    call: tuple[str, Sequence["Term"]] | None = field(default=None, repr=False, compare=False)

    def __str__(self) -> str:
        return self.sql

    @staticmethod
    def of(output: Output) -> "Term":
        kind, inputs = output.field.type, {output.slot: output.stored}
        return Term(f'"{output.slot}"', kind, output.field.nullable, output.field.name, inputs, origin=output)

    @property
    def is_constant(self) -> bool:
        return self.value is not _VARIES

    def constant(self, kind: Any, role: str) -> Any:
        if not isinstance(self.value, kind):
            raise AnalysisException(
                f"{role} must be a fixed value of the right type, not {shown(self.name)}."
            )
        return self.value

    def named(self, name: str) -> "Term":
        return replace(self, name=name)

    def stored(self, slot: str | None = None) -> "Term":
        """The same values, computed into a slot, unless they are in one."""
        if self.origin:
            return self
        output = Output(Field(self.name, self.type, self.nullable), slot or slot_for(self.sql))
        step = InSql(
            tuple(self.inputs),
            (output.stored,),
            lambda block: block.with_columns({output.slot: self._evaluate(block)}),
            sql=self.sql,
            reads=tuple(self.inputs.values()),
            is_quick=bool(self.shortcut) or self.type == NULL,
        )
        steps = {**self.steps, output.slot: step}
        return replace(Term.of(output), steps=steps, measures=self.measures, call=self.call)

    @property
    def slot(self) -> str:
        assert self.origin, "only a stored term has a slot"
        return self.origin.slot

    def _evaluate(self, block: Block) -> pa.Array:
        if self.type == NULL:
            return pa.nulls(len(block))
        if self.shortcut:
            values = self.shortcut(block)
            return pa.repeat(values, len(block)) if isinstance(values, pa.Scalar) else values
        made = [Field("", self.type)]
        return queried(block, self.inputs.values(), f"SELECT {self} FROM rows", made, self.name)[0]


def derive(sql: str, kind: pa.DataType, *parts: Term, nullable: bool | None = None) -> Term:
    """A term whose SQL holds that of `parts`. Unless told, it can be null if one of them can."""
    spelled = duck.type_sql(kind)
    return Term(
        f"CAST({sql} AS {spelled})" if spelled else f"({sql})",
        kind,
        any(part.nullable for part in parts) if nullable is None else nullable,
        parts[0].name if parts else "",
        {slot: field for part in parts for slot, field in part.inputs.items()},
        {slot: step for part in parts for slot, step in part.steps.items()},
        {slot: measure for part in parts for slot, measure in part.measures.items()},
    )


def with_shortcut(term: Term, function: Callable[..., Any], *parts: Term) -> Term:
    """The term, computed by a function of its parts' Arrow values if none of those needs DuckDB."""

    def reader(part: Term) -> Callable[[Block], Any] | None:
        if part.origin:
            return lambda block: block.arrow(part.inputs[part.slot])
        return (lambda block: pa.scalar(part.value, part.type)) if part.is_constant else part.shortcut

    readers = list(filter(None, map(reader, parts)))
    if len(readers) < len(parts):
        return term
    return replace(term, shortcut=lambda block: function(*(read(block) for read in readers)))


def gathered(label: str, kind: pa.DataType, parts: Sequence[Term]) -> Term:
    """A term that gathers what its parts need. Its SQL only identifies it."""
    return derive(f"{label}({', '.join(map(str, parts))}) as {kind}", kind, *parts)


def measure(sql: str, kind: pa.DataType, *parts: Term, nullable: bool = True, serial: bool = False) -> Term:
    """An aggregate. Its SQL may order by `position`, the row's place in the input."""
    return _measured(Measure(derive(sql, kind, *parts), serial), nullable)


def folded(label: str, fold: Fold, kind: pa.DataType, *parts: Term, volatile: bool = False) -> Term:
    """An aggregate of stored terms that Python computes. `label` tells one fold from another."""
    return _measured(Measure(gathered(label, kind, parts), False, fold, volatile), nullable=False)


def _measured(aggregate: Measure, nullable: bool) -> Term:
    inner = aggregate.term
    if inner.measures:
        raise AnalysisException(
            f"an aggregate cannot hold another, as {shown(inner.name)} is. Use two steps."
        )
    output = Output(Field(inner.name, inner.type, nullable), slot_for(inner.sql))
    return replace(Term.of(output), measures={output.slot: aggregate})


def slot_for(sql: str) -> str:
    """Equal expressions get equal slots, which is how a grouping key is recognised in a select list."""
    return "\x1f" + hashlib.blake2b(sql.encode(), digest_size=12).hexdigest()
