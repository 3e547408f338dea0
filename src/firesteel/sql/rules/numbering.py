"""A row's place in its frame, which counts as one partition."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from firesteel.core.block import Block
from firesteel.core.schema import Field
from firesteel.sql.expressions.literals import literal
from firesteel.sql.expressions.terms import LONG, Term
from firesteel.sql.plan.relation import Output, Relation
from firesteel.sql.plan.windows import WindowStep
from firesteel.sql.rules.base import Rule


def _numbered(slot: str, relation: Relation) -> Relation:
    def source(slots: Sequence[str]) -> Iterator[Block]:
        done = 0
        for block in relation.blocks([each for each in slots if each != slot]):
            yield block.with_columns({slot: pa.array(np.arange(done, done + len(block), dtype=np.int64))})
            done += len(block)

    return replace(relation, source=source, operations=())


def _increasing_id() -> Term:
    output = Output.new(Field("", LONG, nullable=False))
    step = WindowStep((), (output.stored,), lambda block: block, widen=partial(_numbered, output.slot))
    return replace(Term.of(output), steps={output.slot: step})


RULES: dict[str, Rule] = {
    "monotonically_increasing_id": _increasing_id,
    "spark_partition_id": lambda: literal(0),
}
NAMES = {"spark_partition_id": "SPARK_PARTITION_ID()"}
