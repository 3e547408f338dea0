"""Blocks with far more slots than rows, against SciPy's sparse products."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import logsumexp, softmax

from firesteel.algorithms.examples import Examples
from firesteel.algorithms.linear.huber import Huber
from firesteel.algorithms.linear.losses import Binomial, Multinomial
from firesteel.algorithms.linear.objective import Packed, Request, evaluate
from firesteel.algorithms.linear.overview import ClassWeights, survey
from firesteel.algorithms.linear.wide import evaluate_wide
from firesteel.core.groups import Dense, OneHot, Sparse
from firesteel.core.matrix import Matrix
from firesteel.core.memory import size_of
from firesteel.engine.local import LocalDataset

CATEGORIES = 200_000


def table(classes):
    """Blocks, and their cells, labels and weights. The blocks' heads differ, and the third has no tail."""
    random, blocks, cells = np.random.default_rng(classes), [], []
    scale = random.choice([0.0, 0.5, 2.0], 11 + CATEGORIES, p=[0.1, 0.45, 0.45])
    scale[:11] = 0.5
    for rows, filled in ((300, 0.9), (1, 0.5), (200, 0.5), (250, 0.2), (250, 0.2)):
        far, few = 1e7 + random.normal(size=rows), random.integers(4, size=rows, dtype=np.int32)
        many = (CATEGORIES * random.random(rows) ** 12).astype(np.int32)
        many[::9] = CATEGORIES
        some = random.normal(size=(rows, 6)) * (random.random((rows, 6)) < filled)
        groups = Dense([far, np.full(rows, 0.3)]), OneHot(few, 3), Sparse.from_dense(some).without_zeros()
        centre = np.zeros(len(scale)) if rows == 200 else None
        matrix = Matrix(rows, (*groups, OneHot(many, CATEGORIES)), centre, scale)
        labels, weights = random.integers(classes, size=rows) * 1.0, random.choice([0.0, 0.5, 2.0], rows)
        blocks.append(Packed.of(Examples(matrix, labels, weights, np.zeros(rows, np.uint64))))
        hot = sparse.csr_array((np.ones(rows), (np.arange(rows), many)), (rows, CATEGORIES + 1))[:, :-1]
        plain = np.column_stack([far, np.full(rows, 0.3), np.eye(4)[few, :3], some])
        cells.append(sparse.hstack([sparse.csr_array(plain), hot]) @ sparse.diags(scale))
    assert [block.tail is None for block in blocks] == [False, False, True, False, False]
    assert size_of(blocks[0]) < 100_000
    labels, weights = (np.concatenate([getattr(b, name) for b in blocks]) for name in ("labels", "weights"))
    return blocks, sparse.csc_array(sparse.vstack(cells)), labels, weights


class InTwoParts(LocalDataset):
    """Merges the sums of partitions, after pickling everything, as Spark does."""

    def aggregate(self, summarise, merge):
        blocks, summarise = pickle.loads(pickle.dumps((list(self), summarise)))
        sums = [LocalDataset(part.copy).aggregate(summarise, merge) for part in (blocks[:2], blocks[2:])]
        return merge(*pickle.loads(pickle.dumps(sums)))


@pytest.mark.parametrize(("kind", "loss"), [(0, Binomial()), (1, Multinomial()), (0, Huber(0.0, 1e9, 1.0))])
def test_sums_equal_those_of_the_expanded_rows(kind, loss):
    blocks, cells, labels, weights = table(2 + kind)
    data, outputs = InTwoParts(lambda: blocks) if kind else LocalDataset(lambda: blocks), 3 if kind else 1
    used = np.flatnonzero(np.diff(cells.indptr))
    dense, moments = cells[:, used].toarray(), (overview := survey(data, ClassWeights.of)).moments
    mean = np.average(dense, axis=0, weights=weights)
    assert overview.has_tails and moments.squares[1] == 0 and not np.delete(moments.mean, used).any()
    assert_allclose(moments.mean[used], mean, rtol=1e-12, atol=1e-15)
    assert_allclose(moments.squares[used], weights @ (dense - mean) ** 2, rtol=1e-7, atol=1e-15)

    random, width = np.random.default_rng(0), cells.shape[1] + 1
    centre, scale = np.append(moments.mean, 0.0), random.uniform(0.5, 2, width)
    point, used = random.normal(size=(outputs, width)) / 5, np.append(used, width - 1)
    (found,) = evaluate_wide(data, loss, centre, scale, [Request(point.ravel(), False)])
    dense = (np.column_stack([dense, np.ones(len(dense))]) - centre[used]) * scale[used]
    scores = dense @ point[:, used].T
    if isinstance(loss, Huber):  # Its notes end with further sums, which the same rows give as one block.
        whole = Packed.of(Examples(Matrix.from_dense(dense[:, :-1]), labels, weights, labels))
        stretch = np.append(np.ones(len(used) - 1), scale[-1])
        expected = evaluate(loss, Request(point[0, used], False), whole.rescaled(0 * stretch, stretch))
        assert_allclose(found.notes[:2], expected.notes[:2])
        assert_allclose(found.notes[2:].reshape(2, -1)[:, used].ravel(), expected.notes[2:], atol=1e-5)
        return
    scores = scores if kind else np.column_stack([np.zeros(len(dense)), scores])
    shares, truth = softmax(scores, axis=1)[:, -outputs:], np.eye(scores.shape[1])[labels.astype(int)]
    gradient, diagonal = np.zeros((2, outputs, width))
    gradient[:, used] = (shares - truth[:, -outputs:]).T * weights @ dense
    diagonal[:, used] = (shares * (1 - shares)).T * weights @ dense**2
    assert_allclose(found.value, weights @ (logsumexp(scores, axis=1) - (scores * truth).sum(axis=1)))
    assert_allclose(found.gradient, gradient.ravel(), atol=1e-5)
    assert_allclose(found.diagonal, diagonal.ravel(), atol=1e-5)
