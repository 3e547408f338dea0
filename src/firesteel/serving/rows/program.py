"""A plan, traced on one good row, as a function of any row whose fields have the same types."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.block import Block
from firesteel.core.matrix import Matrix
from firesteel.core.operations import Operation
from firesteel.core.schema import Field, is_vector
from firesteel.core.tracing import tracer
from firesteel.serving.batches import plain_column
from firesteel.serving.planning import Planned
from firesteel.serving.rows.columns import KEY, Fetch, Held, Plain, alone, fetching
from firesteel.serving.rows.fields import read_fields
from firesteel.serving.rows.primitives import FORMS
from firesteel.serving.rows.tape import Tape, Untraceable
from firesteel.serving.rows.traced import Traced
from firesteel.serving.values import WIDEST_LIST, Declared, Types, column_of

Row = dict[str, Any]


class Program:
    """`score` gives a row's result from its fields' values, or None if the block path must decide."""

    def __init__(
        self,
        planned: Planned,
        declared: Declared,
        types: Types,
        example: Sequence[Any],
        extra: Mapping[str, Any],
    ) -> None:
        """The example gives the sizes of vectors. If the plan skips or refuses it, this raises."""
        self.untraced: list[Operation] = []
        self._tape = tape = Tape(len(types), len(types))
        fields = [Field(field.name, kind) for (field, _), kind in zip(declared, types)]
        real = {field.name: column_of([value], field) for field, value in zip(fields, example)}
        given = dict(zip(real, read_fields(tape, declared, types, example)))
        block = Block({slot: real[field.name] for slot, field in planned.inputs.items()}, KEY)
        columns = {slot: given[field.name] for slot, field in planned.inputs.items()}
        for operation in planned.operations:
            if not len(block := operation.run(block)):
                raise Untraceable
            columns |= self._follow(operation, {name: columns[name] for name in operation.inputs}, block)
        outputs = {name: self._result(columns[field.name], field) for name, field in planned.outputs.items()}
        self.score = _scoring(tape, outputs, dict(extra))

    def _traced(self, function: Callable[..., Any], *arguments: Any) -> Any:
        context = copy_context()
        context.run(tracer.set, lambda call, *given, **named: FORMS[call](self._tape, *given, **named))
        return context.run(function, *arguments)

    @contextmanager
    def _attempt(self) -> Iterator[None]:
        rewind = self._tape.mark()
        try:
            yield
        except Exception:  # A stand-in has reached code that needs a real array, which fails in its own way.
            rewind()

    def _follow(self, operation: Operation, inputs: dict[str, Any], after: Block) -> dict[str, Any]:
        """Stand-ins for the operation's outputs."""
        tape = self._tape
        with self._attempt():
            made = self._traced(operation.run, Block(inputs, KEY)).columns
            for field in operation.outputs:
                fetching(made[field.name], tape)
            return {field.name: made[field.name] for field in operation.outputs}
        self.untraced.append(operation)
        fetches = {name: fetching(column, tape) for name, column in inputs.items()}
        names = [field.name for field in operation.outputs]

        def step(registers: Array, objects: list[Any]) -> bool:
            block = operation.run(
                Block({name: get(registers, objects) for name, get in fetches.items()}, KEY)
            )
            objects += [block.columns[name] for name in names if len(block)]
            return not len(block)

        tape.work.append(step)
        tape.objects += len(names)
        places = enumerate(operation.outputs, tape.objects - len(names))
        return {field.name: Held(place, _width(after, field)) for place, field in places}

    def _result(self, column: Any, field: Field) -> Array | Fetch:
        """The registers that hold an output, or else a function that gives it."""
        if isinstance(column, Traced) and field.type == pa.float64():
            return column.places.reshape(())
        if isinstance(column, Traced):
            convert = bool if field.type == pa.bool_() else int if pa.types.is_integer(field.type) else float
            place = column.places.item()
            return lambda registers, objects: convert(registers.item(place))
        if isinstance(column, Matrix) and column.width <= WIDEST_LIST:
            with self._attempt():
                return self._traced(column.to_dense).places[0]
        if isinstance(column, Plain) and column.place >= self._tape.fields:
            return lambda registers, objects: objects[column.place]
        fetch, unnamed = fetching(column, self._tape), Field("", field.type)
        return lambda *row: plain_column(alone(fetch(*row)), unnamed)[0]


def _width(block: Block, field: Field) -> int:
    return block.matrix(field.name).width if is_vector(field.type) and block.nulls(field.name) is None else 0


def _scoring(tape: Tape, outputs: dict[str, Array | Fetch], extra: Row) -> Callable[[Any], Row | None]:
    steps, initial = tape.steps(), np.concatenate([np.zeros(0), *tape.initial])
    blank, places, numbers, others = dict.fromkeys(outputs) | extra, list[int](), [], []
    for name, found in outputs.items():
        if callable(found):
            others.append((name, found))
        else:
            numbers.append(
                (name, slice(len(places), len(places) + len(found)) if found.ndim else len(places))
            )
            places += found.ravel().tolist()
    wanted, idle = np.array(places, np.intp), list[Array]()  # Each call under way has registers of its own.
    adds_objects = tape.objects > tape.fields

    def score(values: Sequence[Any]) -> Row | None:
        try:
            registers = idle.pop()
        except IndexError:
            registers = initial.copy()
        try:
            objects: Any = [*values] if adds_objects else values
            for step in steps:
                if step(registers, objects):
                    return None
            result, found = blank.copy(), registers[wanted].tolist()
            for name, where in numbers:
                result[name] = found[where]
            for name, fetch in others:
                result[name] = fetch(registers, objects)
            return result
        except Exception:  # The block path meets the same fault, and words it.
            return None
        finally:
            idle.append(registers)

    return score
