"""A fit is a generator that yields a question for each pass. So several fits can share their passes."""

from collections.abc import Generator, Sequence
from functools import reduce
from typing import Any, TypeAlias, TypeVar

from firesteel.algorithms.clustering.points import Points
from firesteel.core.dataset import Dataset, Survey, aggregate_all
from firesteel.core.errors import current_stage
from firesteel.core.progress import progress
from firesteel.core.threads import parallel_map

R = TypeVar("R")

Passes: TypeAlias = Generator[Survey[Points, Any], Any, R]

_THREADS_PAY = 1 << 22  # multiplications in a piece of work


def run_together(data: Dataset[Points], fits: Sequence[Passes[R]], most_passes: int) -> list[R]:
    results: dict[int, R] = {}
    answers: dict[int, Any] = dict.fromkeys(range(len(fits)))
    with progress(current_stage(), most_passes) as advance:
        while True:
            questions = {}
            for index in list(answers):
                try:
                    questions[index] = fits[index].send(answers.pop(index))
                except StopIteration as finished:
                    results[index] = finished.value
            if not questions:
                return [results[index] for index in range(len(fits))]
            answers = dict(zip(questions, aggregate_all(data, list(questions.values()))))
            advance()


def run_here(points: Points, fit: Passes[R], work: int) -> R:
    """On rows that the driver holds. `work` is what a pass spends on each stored number."""
    pieces, answer = pieces_for_threads(points, work), None
    while True:
        try:
            survey = fit.send(answer)
        except StopIteration as finished:
            return finished.value
        answer = reduce(survey.merge, parallel_map(survey.summarise, pieces))


def pieces_for_threads(points: Points, work: int) -> list[Points]:
    """The cuts do not depend on the thread count. A piece outweighs its summary, which spans all slots."""
    stored = len(points.values)
    count = min(stored * (work + 32) // _THREADS_PAY, stored // (4 * points.width + 1), 16)
    return points.pieces(1 << max(count.bit_length() - 1 - (count >= 4), 0))
