"""Kernels that work on many rows at once, at the edges of their tiles and rows."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firesteel.algorithms.buckets import census
from firesteel.core.errors import IllegalArgumentException
from firesteel.core.matrix import Matrix
from firesteel.core.schema import VECTOR
from firesteel.core.vector_columns import matrix_from_arrow


@pytest.mark.parametrize("rows", [1, 511, 512, 515, 1025])
@pytest.mark.parametrize(("width", "products"), [(1, 2), (33, 1), (33, 5), (70, 13)])
def test_products_and_columns_are_numpys(rows, width, products):
    random = np.random.default_rng(0)
    cells, weights = random.normal(size=(rows, width)), random.normal(size=(width, products))
    matrix = Matrix.from_dense(cells)
    np.testing.assert_allclose(matrix.dot(weights), cells @ weights, atol=1e-12)
    np.testing.assert_array_equal(matrix.to_columns(), cells.T)


@pytest.mark.parametrize("inner", [0, 2, 9, 10, 40])
def test_a_census_counts_each_edge_and_gap(inner):
    random = np.random.default_rng(inner)
    values = random.choice([np.nan, np.inf, -np.inf, -0.0, *np.arange(-2, 42, 0.5)], 2500)
    edges = np.array([-np.inf, *range(inner), np.inf])
    wanted = np.zeros(2 * len(edges), bool)
    wanted[1:-1:4] = True
    known = values[~np.isnan(values)]
    cells = np.searchsorted(edges, known, "left") + np.searchsorted(edges, known, "right") - 1
    counts, kept = census(values, edges, wanted)
    np.testing.assert_array_equal(counts, np.bincount(cells, minlength=len(wanted)))
    np.testing.assert_array_equal(kept, known[wanted[cells]])


@given(st.lists(st.lists(st.integers(-1, 6), max_size=2), min_size=1, max_size=4))
def test_sparse_indices_must_rise_within_each_row(rows):
    structs = [{"type": 0, "size": 6, "indices": row, "values": [1.0] * len(row)} for row in rows]
    if all(row == sorted(set(row) & set(range(6))) for row in rows):
        found = matrix_from_arrow(pa.array(structs, VECTOR), "v").to_dense()
        assert [np.flatnonzero(row).tolist() for row in found] == rows
    else:
        with pytest.raises(IllegalArgumentException, match="damaged sparse vector"):
            matrix_from_arrow(pa.array(structs, VECTOR), "v")
