"""Running a plan so that every row keeps its place, and an error names its row."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.block import Block, blocks_to_table, table_blocks
from firesteel.core.errors import FiresteelError
from firesteel.core.matrix import Matrix
from firesteel.core.schema import Field
from firesteel.core.threads import parallel_map
from firesteel.serving.planning import Planned
from firesteel.serving.values import plain_values


@contextmanager
def in_row(row: int | None) -> Iterator[None]:
    """Put the row's number in the message of an error, and in its attribute `row`."""
    try:
        yield
    except FiresteelError as error:
        if row is not None:
            error.args = (f"in row {row}, {error.args[0]}",)
            vars(error)["row"] = row
        raise


def in_halves(run: Callable[[Array], Block | None], rows: Array, numbered: bool = True) -> Iterator[Block]:
    """Halves the rows until they pass or one is left, so that no row fails for the company that it is in."""
    try:
        block = run(rows)
    except FiresteelError:
        if len(rows) == 1:
            with in_row(int(rows[0]) if numbered else None):
                raise
    else:
        yield from filter(None, [block])
        return
    for half in np.array_split(rows, 2):
        yield from in_halves(run, half)


def plain_column(block: Block, field: Field) -> list[Any]:
    return plain_values(held if isinstance(held := block.columns[field.name], Matrix) else block.arrow(field))


def as_dicts(planned: Planned, block: Block) -> Iterator[dict[str, Any]]:
    columns = [plain_column(block, field) for field in planned.outputs.values()]
    return (dict(zip(planned.outputs, values)) for values in zip(*columns))


def scored_table(planned: Planned, table: pa.Table) -> tuple[pa.Table, Array]:
    """The outputs, with nulls in the rows that were skipped, and which rows those are."""
    fields, skipped = list(planned.outputs.values()), np.ones(len(table), bool)

    def score(block: Block) -> pa.Table:
        keys, first = block.keys.view(np.int64), int(block.keys[0])

        def run(rows: Array) -> Block | None:
            return planned.run(block if len(rows) == len(block) else block.take(rows - first))

        parts = list(in_halves(run, keys))
        for part in parts:
            skipped[slice(first, first + len(block)) if len(part) == len(block) else part.keys] = False
        made = blocks_to_table(parts, fields)
        if len(made) == len(block):
            return made
        gaps = skipped[first : first + len(block)]
        return made.take(pa.array(np.cumsum(~gaps) - 1, mask=gaps))

    tables = list(parallel_map(score, table_blocks(table))) or [blocks_to_table([], fields)]
    return pa.concat_tables(tables).rename_columns(list(planned.outputs)), skipped
