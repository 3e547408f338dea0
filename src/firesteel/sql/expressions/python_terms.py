"""Terms that Python computes, where SQL cannot."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from firesteel.core.block import Block, Values
from firesteel.core.matrix import Matrix
from firesteel.core.operations import Operation
from firesteel.core.schema import Field
from firesteel.sql.expressions.terms import DOUBLE, Term, gathered, slot_for
from firesteel.sql.plan.fusion.steps import InSql, Volatile
from firesteel.sql.plan.relation import Output


def in_python(term: Term, label: str, function: Callable[[pa.Array], Values], kind: pa.DataType) -> Term:
    """For the rare work that SQL cannot do. `label` tells one function from another."""
    return of_values(label, function, kind, term, nullable=term.nullable, expanded=True)


def usually(sql: str, condition: str, term: Term, *parts: Term) -> Term:
    """A term that Python computes from the stored parts, for which `sql` will do where the condition holds.

    A query tries `sql`, fails at a row that breaks the condition, and is then run again with Python.
    """
    guarded = f"CASE WHEN NOT ({condition}) THEN error('unusual') ELSE {sql} END"
    step, reads = term.steps[term.slot], tuple(part.inputs[part.slot] for part in parts)
    both = InSql(step.inputs, step.outputs, step.run, sql=guarded, reads=reads, is_quick=True)
    return replace(term, steps={**term.steps, term.slot: both})


def of_values(
    label: str,
    function: Callable[..., Values],
    kind: pa.DataType,
    *terms: Term,
    nullable: bool,
    expanded: bool = False,
    volatile: bool = False,
) -> Term:
    """A function of Arrow arrays, one for each term. Unless `expanded`, vectors may come as a Matrix."""
    given = [term.stored() for term in terms]
    fields = [term.inputs[term.slot] for term in given]

    def values(block: Block, field: Field) -> Values:
        stored = block.columns[field.name]
        return stored if isinstance(stored, Matrix) and not expanded else block.arrow(field)

    call = gathered(label, kind, given)
    made = slot_for(call.sql)
    return _after(call, made, kind, nullable, lambda b: function(*(values(b, f) for f in fields)), volatile)


def from_keys(label: str, function: Callable[[np.ndarray], Values]) -> Term:
    """A double for each row, from its key alone. `label` tells one function from another."""
    slot = slot_for(label)
    return _after(Term("", DOUBLE, False), slot, DOUBLE, False, lambda block: function(block.keys))


def _after(
    term: Term,
    slot: str,
    kind: pa.DataType,
    nullable: bool,
    run: Callable[[Block], Values],
    volatile: bool = False,
) -> Term:
    output = Output(Field(term.name, kind, nullable), slot)
    step = (Volatile if volatile else Operation)(
        tuple(term.inputs), (output.stored,), lambda block: block.with_columns({slot: run(block)})
    )
    return replace(Term.of(output), steps={**term.steps, slot: step}, measures=term.measures)
