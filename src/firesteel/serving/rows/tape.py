"""What is to be done for each row: instructions for the machine, and Python steps between them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from firesteel.core.arrays import Array
from firesteel.serving.rows.machine import play

_MOST_REGISTERS = 200_000  # Beyond this, the block path's own kernels are the quicker.

# Gets the registers and the row's objects, which begin with its fields. True sends the row to the block path.
Step = Callable[[Array, list[Any]], Any]


class Untraceable(Exception):
    """The operation does something that a tape cannot."""


@dataclass
class Tape:
    fields: int  # how many a row has
    objects: int  # how many so far
    size: int = 0  # how many registers
    initial: list[Array] = field(default_factory=list)
    tables: list[Array] = field(default_factory=list)
    early: list[Step] = field(default_factory=list)  # They read only fields, so they split no run of code.
    work: list[Array | Step] = field(default_factory=list)

    def mark(self) -> Callable[[], None]:
        """A function that forgets all that is recorded from now on."""
        lists: list[list[Any]] = [self.initial, self.tables, self.early, self.work]
        counts, lengths = (self.objects, self.size), list(map(len, lists))

        def rewind() -> None:
            self.objects, self.size = counts
            for items, length in zip(lists, lengths):
                del items[length:]

        return rewind

    def constants(self, values: Any) -> Array:
        """New registers that start with these numbers."""
        if (values := np.asarray(values)).dtype.kind not in "biuf":
            raise Untraceable
        if self.size + values.size > _MOST_REGISTERS:
            raise Untraceable
        self.initial.append(values.astype(np.float64).ravel())
        self.size += values.size
        return np.arange(self.size - values.size, self.size).reshape(values.shape)

    def fresh(self, *shape: int) -> Array:
        return self.constants(np.broadcast_to(0.0, shape))

    def table(self, values: Array) -> int:
        """Keeps numbers that all threads share. Returns where they start."""
        self.tables.append(np.asarray(values, np.float64).ravel())
        return sum(map(len, self.tables[:-1]))

    def emit(self, *fields: Any) -> None:
        """An instruction for each item of the fields, which broadcast."""
        lines = np.broadcast_arrays(*fields, *[0] * (6 - len(fields)))
        self.work.append(np.stack(lines, axis=-1).reshape(-1, 6).astype(np.uint32))

    def keep(self, make: Callable[[Array, list[Any]], Any]) -> int:
        """Adds an object to each row's. Returns its place."""
        self.work.append(lambda registers, objects: objects.append(make(registers, objects)))
        self.objects += 1
        return self.objects - 1

    def steps(self) -> list[Step]:
        tables, steps, code = np.concatenate([np.empty(0), *self.tables]), list(self.early), list[Array]()
        for item in [*self.work, None]:
            if isinstance(item, np.ndarray):
                code.append(item)
                continue
            steps += [_playing(np.concatenate(code), tables)] if code else []
            steps += [item] if item else []
            code = []
        return steps


def _playing(code: Array, tables: Array) -> Step:
    run = play.entry(code, tables, np.empty(0))
    return lambda registers, objects: run(code, tables, registers)
