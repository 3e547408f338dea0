"""Independent fits on one dataset, whose passes are made together. Each is written as if it were alone."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future
from contextvars import copy_context
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import Any, TypeVar, cast

from firesteel.core.dataset import Dataset, Survey, aggregate_all

B = TypeVar("B")
R = TypeVar("R")


@dataclass
class _Turn:
    """A fit's request for a pass. One without a survey says that the fit has ended."""

    survey: Survey[Any, Any] | None
    answer: Future[Any] = field(default_factory=Future)


@dataclass(frozen=True)
class _View:
    """The part of `Dataset` that a solver needs."""

    remote: bool
    task_bytes: int
    turns: SimpleQueue[_Turn]
    stopped: threading.Event
    read: Callable[[Any], Any] = lambda block: block

    def map(self, function: Callable[[Any], Any]) -> "_View":
        return _View(self.remote, self.task_bytes, self.turns, self.stopped, _after(self.read, function))

    def aggregate(self, summarise: Callable[[Any], Any], merge: Callable[[Any, Any], Any]) -> Any:
        self.turns.put(turn := _Turn(Survey(_after(self.read, summarise), merge)))
        while not self.stopped.is_set():
            try:
                return turn.answer.result(timeout=0.1)
            except TimeoutError:
                continue
        raise CancelledError


def _after(first: Callable[[Any], Any], second: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda block: second(first(block))


def in_lockstep(data: Dataset[B], fits: Sequence[Callable[[Dataset[B]], R]]) -> list[R]:
    """What each fit returns. They may `aggregate`, and `map` without dropping blocks.

    Each runs on a thread of its own. The passes are made by the calling thread, which Ctrl-C reaches.
    """
    stopped, remote, task_bytes = threading.Event(), data.remote, data.task_bytes
    views = [_View(remote, task_bytes, SimpleQueue(), stopped) for _ in fits]
    results: dict[int, R] = {}

    def run(index: int) -> None:
        last = _Turn(None)
        try:
            last.answer.set_result(fits[index](cast(Dataset[B], views[index])))
        except BaseException as error:
            last.answer.set_exception(error)
        views[index].turns.put(last)

    try:
        for index in range(len(fits)):
            threading.Thread(target=copy_context().run, args=(run, index), daemon=True).start()
        while len(results) < len(fits):
            turns = {index: view.turns.get() for index, view in enumerate(views) if index not in results}
            results |= {index: turn.answer.result() for index, turn in turns.items() if not turn.survey}
            if asking := [(turn.survey, turn.answer) for turn in turns.values() if turn.survey]:
                for (_, answer), summary in zip(asking, aggregate_all(data, [each for each, _ in asking])):
                    answer.set_result(summary)
    finally:
        stopped.set()
    return [results[index] for index in range(len(fits))]
