"""The orthonormal discrete cosine transform (type II) of each row, and its inverse."""

from functools import cache

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.matrix import Matrix
from firesteel.core.room import empty
from firesteel.core.threads import one_blas_thread

_NARROW = 96  # Up to here, a product with the basis is faster than an FFT.


def cosine_transform(matrix: Matrix, inverse: bool) -> Matrix:
    cells = matrix.to_dense()
    if matrix.width > _NARROW:
        return Matrix.from_dense(_by_fft(cells, inverse))
    with one_blas_thread(), np.errstate(invalid="ignore", over="ignore"):
        return Matrix.from_dense(np.matmul(cells, _basis(matrix.width, inverse), empty(*cells.shape)))


def _by_fft(cells: Array, inverse: bool) -> Array:
    from scipy import fft

    return fft.dct(cells, 3 if inverse else 2, norm="ortho")


@cache
def _basis(width: int, inverse: bool) -> Array:
    return _by_fft(np.eye(width), inverse) if width else np.eye(0)
