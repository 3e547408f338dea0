"""Finding a category, by remembering what the block path answers for it."""

from collections.abc import Callable
from contextvars import Context
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.block import Block
from firesteel.serving.rows.columns import Plain, alone, fetching
from firesteel.serving.rows.tape import Tape, Untraceable
from firesteel.serving.rows.traced import Traced

_SPARE, _LONGEST = 1024, 100  # So many unseen categories are remembered too, if they are short.


def looked_up(
    tape: Tape, find: Callable[[Any, Block, str], Array], owner: Any, known: pa.Array, block: Block, name: str
) -> Traced:
    """`find(owner, block, name)` gives a place among `known`, or one past their end."""
    if not isinstance(column := block.columns[name], Plain | Traced):
        raise Untraceable
    fetch, target, answers = fetching(column, tape), tape.fresh(1).item(), dict[Any, int]()

    def ask(key: Any, registers: Array, objects: list[Any]) -> int:
        place = int(find(owner, alone(fetch(registers, objects)), "")[0])
        room = 2 * len(known) + _SPARE if place < len(known) else len(known) + _SPARE
        if len(answers) < room and (place < len(known) or len(key or "") <= _LONGEST):
            answers[key] = place
        return place

    def by_text(registers: Array, objects: list[Any]) -> None:
        place = answers.get(text := objects[source])
        registers[target] = ask(text, registers, objects) if place is None else place

    def by_spelling(registers: Array, objects: list[Any]) -> None:
        """Equal values, such as 0.0 and -0.0, may be different categories."""
        value = objects[source] if isinstance(column, Plain) else registers.item(source)
        place = answers.get(key := None if value is None else repr(value))
        registers[target] = ask(key, registers, objects) if place is None else place

    source = column.place if isinstance(column, Plain) else column.places.item()
    if is_text := isinstance(column, Plain) and column.field.type == pa.string():
        places = Context().run(find, owner, alone(known), "")  # outside the trace
        answers.update(zip(known.to_numpy(zero_copy_only=False).tolist(), places.tolist()))
    is_field = isinstance(column, Plain) and source < tape.fields
    (tape.early if is_field else tape.work).append(by_text if is_text else by_spelling)
    return Traced(tape, np.array([target]), np.int32)
