"""The passes that answer several fits at once. None of them can tell that the others exist."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial, reduce
from itertools import chain, repeat
from typing import Any, NamedTuple, Protocol

import numpy as np

from firesteel.algorithms.linear.objective import Evaluation
from firesteel.algorithms.networks.rows import Rows
from firesteel.algorithms.networks.schedule import Batch, Fit, Learning, Question, Sample, Stage
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.progress import progress
from firesteel.core.random import uniform
from firesteel.core.threads import parallel_map

_PIECE_WORK = 1 << 24  # multiplications that repay handing rows to another thread
_MOST_PIECES = 8


class Objective(Protocol):
    """A model's loss. It travels with every pass, so it holds no large array."""

    def table(self, point: Array) -> Array:
        """The point as the kernels read it."""

    def work(self, rows: Rows) -> int:
        """About how many multiplications `sums` takes."""

    def sums(self, table: Array, rows: Rows) -> tuple[float, Array]:
        """The weighted sum of the losses, and of their derivatives in the table's layout."""

    def gradient(self, point: Array, sums: Array) -> Array:
        """Back from the table's layout."""


class Job(NamedTuple):
    objective: Objective
    learning: Learning[Fit]
    stages: list[Stage]
    model: Callable[[Array], Any]  # from the solver's point to the fitted numbers


class _Task(NamedTuple):
    objective: Objective
    table: Array
    batch: Batch


class _Sums(NamedTuple):
    weight: float
    value: float
    derivatives: Array

    def merge(self, other: "_Sums") -> "_Sums":
        np.add(self.derivatives, other.derivatives, out=self.derivatives)
        return _Sums(self.weight + other.weight, self.value + other.value, self.derivatives)


def learn_together(data: Dataset[Rows], rows: int, jobs: Sequence[Job], title: str) -> list[Fit]:
    """Questions about a sample are answered on the driver. Those about all the rows wait for one pass."""
    # Each stage measures its start, and then takes about one question for each iteration.
    total = sum(job.stages[-1].stop + len(job.stages) for job in jobs)
    with progress(title, total) as advance:
        steps = chain(repeat(1, total), repeat(0))
        return _learn(data, rows, jobs, lambda: advance(next(steps)))


def _learn(data: Dataset[Rows], rows: int, jobs: Sequence[Job], advance: Callable[[], None]) -> list[Fit]:
    reach = max((s.sample.high for job in jobs for s in job.stages if s.sample.share < 1), default=0.0)
    pool = data.map(partial(_pooled, reach)).collect() if reach else []

    @lru_cache(maxsize=1)
    def sampled(sample: Sample) -> Rows:
        return Rows.joined(
            [part.where((sample.low <= draws) & (draws < sample.high)) for part, draws in pool]
        )

    waiting = {index: next(job.learning) for index, job in enumerate(jobs)}
    fits: dict[int, Fit] = {}
    while waiting:
        early = [index for index, question in waiting.items() if question.batch.sample.share < 1]
        turn = early[:1] or _as_many_as_fit(waiting, data.task_bytes if data.remote else 0)
        tasks = [_task(jobs[index].objective, waiting[index]) for index in turn]
        if early:
            found = _answer_all(tasks, len(sample := sampled(tasks[0].batch.sample)), sample)
        else:
            found = data.aggregate(partial(_answer_all, tasks, rows), _merge_all)
        for index, sums in zip(turn, found):
            try:
                waiting[index] = jobs[index].learning.send(_mean(jobs[index].objective, waiting[index], sums))
            except StopIteration as stop:
                fits[index] = stop.value
                del waiting[index]
            advance()
    return [fits[index] for index in range(len(jobs))]


def _task(objective: Objective, question: Question) -> _Task:
    with np.errstate(all="ignore"):
        return _Task(objective, objective.table(question.point), question.batch)


def _as_many_as_fit(waiting: dict[int, Question], room: int) -> list[int]:
    sizes = np.cumsum([2 * question.point.nbytes for question in waiting.values()])
    return list(waiting)[: max(1, np.count_nonzero(sizes <= room))]


def _pooled(reach: float, rows: Rows) -> tuple[Rows, Array]:
    """The rows that samples come from, and their draws."""
    draws = uniform(rows.keys, 0, "early iterations")
    return (rows, draws) if reach == 1 else (rows.where(draws < reach), draws[draws < reach])


def _answer_all(tasks: list[_Task], all_rows: int, rows: Rows) -> list[_Sums]:
    return [_answer(*task, rows, _MOST_PIECES * len(rows) // max(1, all_rows)) for task in tasks]


def _merge_all(left: list[_Sums], right: list[_Sums]) -> list[_Sums]:
    return list(map(_Sums.merge, left, right))


def _answer(objective: Objective, table: Array, batch: Batch, rows: Rows, most_pieces: int) -> _Sums:
    if batch.fraction < 1:
        seed, serial = batch.draw
        rows = rows.where(uniform(rows.keys, seed, f"batch {serial}") < batch.fraction)
    if not len(rows):
        return _Sums(0.0, 0.0, np.zeros_like(table))

    def summed(piece: Rows) -> _Sums:
        with np.errstate(all="ignore"):  # A step that overflows is found by its value, and taken back.
            return _Sums(piece.weight, *objective.sums(table, piece))

    # A sample or a small table is a single block, which would keep just one thread busy.
    worth = objective.work(rows) // max(_PIECE_WORK, 64 * table.size)
    pieces = rows.pieces(min(most_pieces, 1 << max(0, worth.bit_length() - 1)))
    return reduce(_Sums.merge, parallel_map(summed, pieces))


def _mean(objective: Objective, question: Question, sums: _Sums) -> Evaluation:
    if not sums.weight:
        return Evaluation(np.nan, np.zeros(0), np.zeros(0), None)
    with np.errstate(all="ignore"):
        gradient = objective.gradient(question.point, sums.derivatives) / sums.weight
    value = sums.value / sums.weight if np.isfinite(sums.value + gradient.sum()) else np.inf
    return Evaluation(value, gradient, np.zeros(0), None)
