"""The summed loss of a linear model, and the passes that evaluate it for several solvers at once."""

from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import NamedTuple, TypeVar

import numpy as np

from firesteel.algorithms.examples import Examples
from firesteel.algorithms.linear.design import Design
from firesteel.algorithms.linear.losses import Loss
from firesteel.algorithms.moments import Moments
from firesteel.algorithms.tails import Tail, parted
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset, Survey, aggregate_all
from firesteel.core.memory import memory_budget

R = TypeVar("R")

_SUMMARY_BYTES = 1 << 27  # for all the requests of one pass
SOLVER_VECTORS = 45  # that a solver holds, each as long as its point


@dataclass(frozen=True)
class Packed:
    """A block of examples, ready for many passes."""

    design: Design
    labels: Array  # with several rows, if the loss reads other columns too
    weights: Array | None
    moments: Moments
    tail: Tail | None = None  # If there is one, `design` and `moments` are those of the head.

    @staticmethod
    def of(examples: Examples) -> "Packed":
        head, tail = parted(examples.features)
        moments = Moments.of(head, examples.weights)
        return Packed(Design.of(head, moments.mean), examples.labels, examples.weights, moments, tail)

    def whole(self) -> "Packed":
        """With a design of all the slots."""
        return replace(self, design=self.design.widened(self.tail), tail=None) if self.tail else self

    def rescaled(self, centre: Array, scale: Array) -> "Packed":
        return replace(self, design=self.design.rescaled(centre, scale))


class Request(NamedTuple):
    """`point` holds the coefficients and then the intercept of each output in turn."""

    point: Array
    with_hessian: bool
    loss: Loss | None = None  # instead of the one that the solvers share

    @property
    def summary_bytes(self) -> int:
        return self.point.nbytes * (2 + self.with_hessian * len(self.point))


class Evaluation(NamedTuple):
    value: float
    gradient: Array
    diagonal: Array  # of the Hessian
    hessian: Array | None
    notes: Array | None = None  # as in `Derivatives`


# A solver yields the point that it wants evaluated, so that it need not own the pass.
Solver = Generator[Request, Evaluation, R]


def solve_together(
    one_pass: Callable[[list[Request]], list[Evaluation]],
    weight: float,
    solvers: Iterable[Solver[R]],
    advance: Callable[[], None],
) -> list[R]:
    """Run solvers on the mean of what a pass sums. As many as fit in memory share passes, and cannot tell."""
    results, running, waiting = dict[int, R](), dict[int, Solver[R]](), dict[int, Request]()
    unstarted, room = enumerate(solvers), max(memory_budget() // 4, _SUMMARY_BYTES) // SOLVER_VECTORS
    while True:
        while _one_more_fits(waiting, room) and (new := next(unstarted, None)):
            running[new[0]], waiting[new[0]] = new[1], next(new[1])
        if not waiting:
            return [results[index] for index in range(len(results))]
        requests, places = _next_batch(waiting)
        sums = one_pass(requests)
        means = [Evaluation._make(None if part is None else part / weight for part in one) for one in sums]
        for index, place in places.items():
            try:
                waiting[index] = running[index].send(means[place])
            except StopIteration as stop:
                results[index] = stop.value
                del waiting[index], running[index]
        advance()


def _one_more_fits(waiting: dict[int, Request], room: int) -> bool:
    return not waiting or (len(waiting) + 1) * next(iter(waiting.values())).point.nbytes <= room


def _next_batch(waiting: dict[int, Request]) -> tuple[list[Request], dict[int, int]]:
    """As many different requests as fit, and where each solver's answer will be."""
    requests: list[Request] = []
    places: dict[int, int] = {}
    for index, request in waiting.items():
        for place, other in enumerate(requests):
            if other[1:] == request[1:] and np.array_equal(other.point, request.point):
                places[index] = place
        if index not in places and sum(other.summary_bytes for other in requests) < _SUMMARY_BYTES:
            places[index] = len(requests)
            requests.append(request)
    return requests, places


def evaluate_all(data: Dataset[Packed], loss: Loss, requests: list[Request]) -> list[Evaluation]:
    """One pass."""
    return aggregate_all(data, [Survey(partial(evaluate, loss, request), added) for request in requests])


def added(ours: Evaluation, theirs: Evaluation) -> Evaluation:
    """It changes the first."""
    for total, part in zip(ours[1:], theirs[1:]):
        if total is not None:
            total += part
    return ours._replace(value=ours.value + theirs.value)


def evaluate(loss: Loss, request: Request, block: Packed) -> Evaluation:
    """The weighted sum over one block."""
    design, width = block.design, len(block.design.scale)
    point = request.point.reshape(-1, width)
    stored, constants, outputs = point * design.scale, point @ design.offset, range(len(point))
    own = [(k, k) for k in outputs]
    mixed = list(combinations(outputs, 2)) if request.with_hessian else []
    sums = {pair: np.zeros((width + 1, 3)) for pair in own + mixed}
    pairs = {pair: np.zeros((width, width)) for pair in sums if request.with_hessian}
    loss, value, notes, beside = request.loss or loss, 0.0, None, None
    for tile in design.tiles(len(point)):
        labels = block.labels[..., tile.rows]
        scores = np.empty((len(point), labels.shape[-1]))
        scores[:] = constants[:, None]
        for k in outputs:
            tile.add_product(stored[k], scores[k])
        found = loss(scores, labels, None if block.weights is None else block.weights[tile.rows])
        value += found.value
        if found.notes is not None:
            notes = found.notes + (0.0 if notes is None else notes)
        if found.beside:
            beside = np.zeros((width + 1, 3)) if beside is None else beside
            tile.add_sums(*found.beside, beside)
        for a, b in sums:
            curvatures = found.coupling(a, b) if found.coupling and a != b else found.curvatures[a]
            tile.add_sums(found.slopes[a], curvatures, sums[a, b])
            if pairs:
                tile.add_pairs(curvatures, pairs[a, b])
    gradient, diagonal = map(np.concatenate, zip(*(design.finish_sums(sums[pair]) for pair in own)))
    if beside is not None:
        notes = np.concatenate([[] if notes is None else notes, *design.finish_sums(beside)])
    if not pairs:
        return Evaluation(value, gradient, diagonal, None, notes)
    hessian = np.empty((len(point), width, len(point), width))
    for a, b in sums:
        gram = design.finish_gram(sums[a, b], pairs.pop((a, b)))
        hessian[a, :, b] = hessian[b, :, a] = gram if a == b else -gram
    return Evaluation(value, gradient, diagonal, hessian.reshape(point.size, point.size), notes)
