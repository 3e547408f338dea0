"""Standing between a solver and its passes."""

from collections.abc import Callable

from firesteel.algorithms.linear.objective import Evaluation, R, Request, Solver


def intercepted(solver: Solver[R], answer: Callable[[Request], Solver[Evaluation]]) -> Solver[R]:
    """The solver, with each request left to `answer`, which may change it, its result, or need no pass."""
    request = next(solver)
    while True:
        found = yield from answer(request)
        try:
            request = solver.send(found)
        except StopIteration as stop:
            return stop.value
