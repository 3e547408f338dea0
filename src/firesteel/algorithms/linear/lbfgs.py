"""Steps from the last few gradients: L-BFGS, which is OWL-QN when the solver keeps it to an orthant."""

from collections import deque
from collections.abc import Callable

import numpy as np

from firesteel.core.arrays import Array

_MEMORY = 10


class Lbfgs:
    def __init__(self, memory: int = _MEMORY) -> None:
        self.pairs: deque[tuple[Array, Array]] = deque(maxlen=memory)

    def learn(self, step: Array, change: Array) -> None:
        """`change` is what the step did to the gradient."""
        self.pairs.append((step, change))

    def direction(
        self, slope: Array, diagonal: Array, free: Array | None, valleys: Callable[[Array], Array] | None
    ) -> Array:
        """Moves only the `free` coordinates. The Hessian's `diagonal` and `valleys` precondition it."""
        from scipy.linalg.blas import daxpy

        kept = slice(None) if free is None or free.all() else np.flatnonzero(free)
        direction, diagonal = -slope[kept], diagonal[kept]
        pairs = [(step[kept], change[kept]) for step, change in self.pairs]
        usable = [(step, change, both) for step, change in pairs if (both := step @ change) > 1e-100]
        shares = []
        for step, change, both in reversed(usable):
            shares.append(step @ direction / both)
            direction = daxpy(change, direction, a=-shares[-1])
        extra = valleys(direction) if valleys else 0.0
        direction /= diagonal
        if usable:
            _, change, both = usable[-1]
            direction *= min(1.0, both / (change @ (change / diagonal)))
        direction += extra
        for step, change, both in usable:
            direction = daxpy(step, direction, a=shares.pop() - change @ direction / both)
        whole = np.zeros(len(slope))
        whole[kept] = direction
        return whole
