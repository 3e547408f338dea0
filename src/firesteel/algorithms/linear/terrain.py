"""What a solver knows about an objective before its first step. It changes the route, never the optimum."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from firesteel.core.arrays import Array


@dataclass(frozen=True)
class Terrain:
    hessian_price: float  # in passes
    jumps: Array  # as in `Design.jumps`, with a row for each output
    one_hots: Sequence[tuple[slice, float]] = ()  # centred one-hot columns, and the share of rows they cover
    relative: bool = False  # whether only differences between the outputs count
    contrasts: int = 0  # one less than the classes, for a classifier of centred, dense features
    unit: float | None = None  # the size of the loss, if its value at the start says nothing of that
    provisional: bool = False  # whether the optimum is only where another problem starts

    def first_length(self, gain: float) -> float:
        """Newton's first step is a least-squares fit, and too short for a classifier.

        This turns it into the linear discriminant, which is the optimum if the classes are Gaussian.
        """
        explained = 2 * gain / self.contrasts if self.contrasts else 0.0
        return 1 / (1 - explained) if explained < 0.6 else 1.0

    def preconditioner(self, diagonal: Array) -> Array:
        """Outputs that move apart pull on each other, which the Hessian's diagonal leaves out."""
        outputs = len(self.jumps)
        return diagonal * (outputs / (outputs - 1)) if self.relative and outputs > 1 else diagonal

    def along_valleys(self, slope: Array, diagonal: Array, l2: Array) -> Array:
        """Newton's step along directions that are flat but for the penalty. L-BFGS is slow to find them."""
        slope, diagonal, l2 = (each.reshape(self.jumps.shape) for each in (slope, diagonal, l2))
        step = np.zeros(self.jumps.shape)
        if self.relative:
            np.divide(slope.mean(axis=0), l2, out=step, where=l2 > 0)
        for slots, covered in self.one_hots:
            # Raising every category by the same amount moves only the rows that have no slot.
            jumps = self.jumps[0, slots]
            valley = np.divide(1.0, jumps, out=np.zeros(len(jumps)), where=jumps > 0)
            curvature = l2[:, slots] @ valley**2 + diagonal[:, -1] * covered * (1 - covered)
            lengths = slope[:, slots] @ valley / np.where(curvature > 1e-12, curvature, np.inf)
            step[:, slots] += lengths[:, None] * valley
        return step.ravel()
