"""A scorer's programs: one for each combination of types that its fields come in."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from firesteel.core.errors import FiresteelError
from firesteel.serving.planning import Planned
from firesteel.serving.values import Declared, Types, types_of

if TYPE_CHECKING:
    from firesteel.serving.rows.program import Program

_MOST_PROGRAMS, _MOST_COMBINATIONS = 16, 4096


class Programs:
    """There are none unless a plan `lasts`, which one that reads the clock does not."""

    def __init__(
        self, plan: Callable[[Types], Planned], declared: Declared, extra: Mapping[str, Any], lasts: bool
    ) -> None:
        self._plan, self._declared, self._extra, self._lasts = plan, declared, extra, lasts
        self.by_classes: dict[tuple[type, ...], Program] = {}
        # The first of those, since comparing is quicker than hashing
        self.usual: tuple[Any, Any] = None, None
        self._by_types: dict[Types, Program] = {}
        self._is_first, self._tracing = True, threading.Lock()

    def find(self, values: Sequence[Any], *, learn: bool) -> "Program | None":
        """With `learn`, a new one may be traced on this row. A script that scores once traces none."""
        if program := self.by_classes.get(classes := tuple(map(type, values))):
            return program
        if self._is_first or not self._lasts:
            self._is_first = False
            return None
        with suppress(FiresteelError):
            # A number's class decides, and not its value: the program turns away one that does not fit.
            types = types_of([type(v)(1) if _is_number(v) else v for v in values], self._declared)
            if learn and types not in self._by_types and types == types_of(values, self._declared):
                self._trace(types, values)
            if (program := self._by_types.get(types)) and len(self.by_classes) < _MOST_COMBINATIONS:
                self.by_classes[classes] = program
                self.usual = self.usual if self.usual[1] else (list(classes), program)
        return program

    def _trace(self, types: Types, example: Sequence[Any]) -> None:
        from firesteel.serving.rows.program import Program
        from firesteel.serving.rows.tape import Untraceable

        with self._tracing, suppress(Untraceable):
            if types not in self._by_types and len(self._by_types) < _MOST_PROGRAMS:
                self._by_types[types] = Program(
                    self._plan(types), self._declared, types, example, self._extra
                )


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) or isinstance(value, np.number)
