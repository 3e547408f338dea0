"""The shortcuts of the core against plain NumPy and Python."""

import collections
import math
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firesteel.algorithms import slot_quantiles as module
from firesteel.algorithms.counting import Counts, encode
from firesteel.algorithms.extremes import Extremes
from firesteel.algorithms.moments import Moments
from firesteel.core.attributes import Attribute, Names, Run, Slots
from firesteel.core.groups import Dense, OneHot, Sparse
from firesteel.core.matrix import Matrix
from firesteel.core.memory import BlockStore
from firesteel.core.random import uniform
from firesteel.core.slot_parsing import parse_slots
from firesteel.core.vector_columns import matrix_from_arrow, matrix_to_arrow
from firesteel.core.vocabulary import Vocabulary
from firesteel.engine.local import LocalDataset

seeds = st.integers(0, 2**32)


def matrix_and_cells(seed):
    random = np.random.default_rng(seed)
    rows = int(random.integers(2, 30))
    dense, codes = random.normal(size=(rows, 3)).round(), random.integers(0, 8, rows).astype(np.int32)
    sparse = random.normal(size=(rows, 5)) * (random.random((rows, 5)) < 0.3)
    groups = (Dense(list(dense.T)), OneHot(codes, 7), Sparse.from_dense(sparse), Dense(dense.T))
    matrix = Matrix.side_by_side([Matrix(rows, (group,)) for group in groups])
    cells = np.hstack([dense, np.eye(8)[codes, :7], sparse, dense])
    for _ in range(random.integers(0, 3)):
        centre = random.normal(size=18) if random.random() < 0.5 else None
        scale = random.normal(size=18).round(1) if random.random() < 0.7 else None
        matrix = matrix.rescaled(centre, scale)
        cells = (cells - (0 if centre is None else centre)) * (1 if scale is None else scale)
    return matrix, cells, random


@given(seeds)
def test_a_matrix_acts_as_its_cells(seed):
    matrix, cells, random = matrix_and_cells(seed)
    weights, rows = random.normal(size=(18, 2)), random.integers(0, len(cells), 5)
    np.testing.assert_allclose(matrix.to_dense(), cells, atol=1e-9)
    np.testing.assert_allclose(matrix.dot(weights), cells @ weights, atol=1e-9)
    np.testing.assert_allclose(matrix.take(rows).to_dense(), cells[rows], atol=1e-9)
    np.testing.assert_allclose(matrix_from_arrow(matrix_to_arrow(matrix), "v").to_dense(), cells, atol=1e-9)


@given(seeds, st.sampled_from(["dense", "sparse", "smaller"]))
def test_chosen_slots_keep_their_cells_and_their_rows_layout(seed, layout):
    matrix, cells, random = matrix_and_cells(seed)
    matrix, slots = replace(matrix, layout=layout), random.permutation(18)[: random.integers(19)]
    whole, chosen = matrix_to_arrow(matrix), matrix_to_arrow(matrix.select(slots))
    chosen.validate(full=True)
    assert chosen.field("type") == whole.field("type")
    np.testing.assert_allclose(matrix_from_arrow(chosen, "v").to_dense(), cells[:, slots], atol=1e-9)
    np.testing.assert_allclose(matrix.to_columns(), cells.T, atol=1e-9)


@given(seeds)
def test_extremes_equal_numpys(seed):
    matrix, cells, _ = matrix_and_cells(seed)
    found = Extremes.of(matrix)
    np.testing.assert_allclose([found.low, found.high], [cells.min(axis=0), cells.max(axis=0)], atol=1e-9)


def test_wide_slots_keep_their_names_in_little_metadata():
    hashed = Run(Attribute(source="words"), 2**30, range(2**30))
    hot, lazy = Run(Attribute("binary", source="carrier"), 2, ["UA", "DL"]), Names(10**6, str)
    slots = Slots((hashed, hot, *Slots.called(lazy).runs, hot), published=False)
    metadata = slots.metadata()
    parsed = parse_slots(metadata["ml_attr"], metadata["firesteel"]["slots"])
    assert len(str(metadata)) < 300 and parsed.metadata() == metadata
    assert [parsed.label(slot) for slot in (17, 2**30 + 1, parsed.size - 2)] == [
        "words[17]",
        "carrier=DL",
        "carrier=UA",
    ]


@given(seeds)
def test_merged_moments_equal_numpys(seed):
    matrix, cells, random = matrix_and_cells(seed)
    weights, rows = random.random(len(cells)) + 0.1, np.arange(len(cells))
    first, second = (Moments.of(matrix.take(half), weights[half]) for half in np.array_split(rows, 2))
    merged = first.merge(second)
    np.testing.assert_allclose(merged.mean, np.average(cells, axis=0, weights=weights), atol=1e-9)
    np.testing.assert_allclose(merged.std**2, np.diag(np.cov(cells.T, aweights=weights)), atol=1e-9)


@given(st.lists(st.text(max_size=12), unique=True), st.lists(st.none() | st.text(max_size=3)))
def test_a_vocabulary_finds_what_a_dict_finds(known, others):
    positions, asked = {text: index for index, text in enumerate(known)}, ["skipped", *others, *known]
    found = Vocabulary(known).find(pa.array(asked, pa.string())[1:])
    assert found.tolist() == [positions.get(text, len(known)) for text in asked[1:]]


@given(st.lists(st.lists(st.none() | st.sampled_from("abcd")), min_size=1))
def test_merged_counts_equal_a_counter(blocks):
    data = LocalDataset(lambda: blocks)
    counts = data.aggregate(lambda block: Counts.of(*encode(pa.array(block, pa.string()))), Counts.merge)
    values, totals = counts.totals()
    assert dict(zip(values.to_pylist(), totals)) == collections.Counter(v for b in blocks for v in b if v)


@given(seeds, st.lists(st.floats(0, 1), min_size=1, max_size=30), st.sampled_from([0, 1, 9]), st.booleans())
def test_quantiles_are_exact_beyond_the_sample(seed, shares, digits, unlucky):
    random = np.random.default_rng(seed)
    cells = random.normal(size=(9000, 4)).round(digits)
    cells[:, 1] = random.choice([np.nan, -np.inf, np.inf, -0.0, 1], 9000, p=[0.5, 0.1, 0.1, 0.1, 0.2])
    cells[:, 2] *= random.random(9000) < 0.01
    cells[1:, 3] = np.nan
    blocks = [Matrix.from_dense(part) for part in np.array_split(cells, 7)]
    blocks[::2] = [Matrix(len(block), (block.to_sparse(),)) for block in blocks[::2]]
    data = LocalDataset(lambda: blocks)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "SAMPLE_ROWS", 100)
        patch.setenv("FIRESTEEL_MEMORY", "1KB")
        sample = data.aggregate(module.Sample.of, module.Sample.merge)
        if unlucky:
            sample = replace(sample, parts=[Matrix.from_dense(np.sort(cells, axis=0)[2000:2300])])
        found = module.quantiles(data, sample, shares)
    for values, answers in zip(cells.T, found):
        ordered = np.sort(values[~np.isnan(values)])
        assert list(answers) == [ordered[max(math.ceil(share * len(ordered)) - 1, 0)] for share in shares]


@pytest.mark.parametrize(("filled", "passes"), [(1.0, 1), (0.1, 0)])
def test_quartiles_take_at_most_one_pass_after_the_sample(filled, passes):
    random, read = np.random.default_rng(0), []
    cells = random.normal(size=(200_000, 3)) * (random.random((200_000, 3)) < filled)
    blocks = [Matrix(len(part), (Sparse.from_dense(part),)) for part in np.split(cells, 4)]
    sample = LocalDataset(lambda: blocks).aggregate(module.Sample.of, module.Sample.merge)
    module.quantiles(LocalDataset(lambda: read.append(1) or blocks), sample, [0.25, 0.5, 0.75])
    assert len(read) == passes


def test_one_seed_gives_unrelated_draws_for_different_purposes():
    keys = np.arange(50_000, dtype=np.uint64)
    split, folds = uniform(keys, 42, "split"), uniform(keys, 42, "folds")
    assert abs(np.corrcoef(split, folds)[0, 1]) < 0.02
    assert np.abs(np.bincount((folds * 10).astype(int)) - 5000).max() < 300


def test_blocks_beyond_the_budget_spill_and_come_back(monkeypatch):
    monkeypatch.setenv("FIRESTEEL_MEMORY", "100KB")
    blocks = [(np.arange(5000.0) + index, pa.array([str(index)] * 9)) for index in range(6)]
    store = BlockStore(blocks)
    assert store.held <= 50 * 1024
    for (numbers, texts), (expected_numbers, expected_texts) in zip(store, blocks, strict=True):
        assert (numbers == expected_numbers).all() and texts == expected_texts
