import datetime
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firesteel.algorithms.patterns import mining
from firesteel.core.errors import FiresteelError, StorageError
from firesteel.ml.fpm import FPGrowth, FPGrowthModel, PrefixSpan
from firesteel.sql.session import from_table
from tests.patterns.reference import frequent_sequences, frequent_sets, rules_of, sequences_of, sets_of

ITEMS = st.one_of(st.integers(0, 6), st.none())
BASKETS = st.lists(st.one_of(st.lists(ITEMS, max_size=8), st.none()), max_size=20).map(lambda b: [*b, [1]])
SEQUENCES = st.lists(st.lists(st.lists(ITEMS, max_size=3), max_size=5), min_size=1, max_size=10)
SHARES = st.sampled_from([0.0, 0.1, 0.25, 0.5, 1.0])
NUMBERS = pa.list_(pa.int64())


def baskets(rows, kind=NUMBERS):
    return pa.table({"items": pa.array(rows, kind)})


def found_sequences(rows, **settings):
    frame = from_table(pa.table({"sequence": pa.array(rows, pa.list_(NUMBERS))}))
    return sequences_of(PrefixSpan(**settings).findFrequentSequentialPatterns(frame))


def suggestions(model, table):
    return model.transform(table)["prediction"].to_pylist()


@given(BASKETS, SHARES, SHARES)
def test_sets_rules_and_suggestions_follow_their_definitions(rows, support, confidence):
    model = FPGrowth(minSupport=support).fit(baskets(rows)).setMinConfidence(confidence)
    counts, total = frequent_sets(rows, support), len(rows) - rows.count(None)
    assert sets_of(model) == counts
    rules = {
        (both - {item}, item): (share, share / (counts[frozenset([item])] / total), count / total)
        for both, count in counts.items()
        for item in both
        if len(both) > 1 and (share := count / counts[both - {item}]) >= confidence
    }
    assert rules_of(model) == rules
    for row, found in zip(rows, suggestions(model, baskets(rows))):
        best = {}
        for (needed, item), (share, *_) in rules.items():
            if needed <= set(row or ()) and item not in row:
                best[item] = max(share, best.get(item, 0))
        assert len(found) == len(best)
        assert [best[item] for item in found] == sorted(best.values(), reverse=True)


@given(SEQUENCES, SHARES, st.integers(1, 5))
def test_sequences_follow_their_definition(rows, support, longest):
    found = found_sequences([*rows, None], minSupport=support, maxPatternLength=longest)
    assert found == frequent_sequences(rows, support, longest)


@pytest.mark.parametrize("part", [7, 200, 1 << 18])
@pytest.mark.parametrize("bits", [0, 1 << 40])
def test_neither_the_blocks_nor_the_parts_nor_the_way_of_counting_matter(monkeypatch, part, bits):
    monkeypatch.setattr(mining, "_PART", part)
    monkeypatch.setattr(mining, "_MANY", part)
    monkeypatch.setattr(mining, "_BITS_PER_ROW", bits)
    monkeypatch.setattr("firesteel.core.block.MAX_ROWS", 200)
    random = np.random.default_rng(0)
    rows = [(12 * random.random(random.integers(9)) ** 2).astype(int).tolist() for _ in range(700)]
    assert sets_of(FPGrowth(minSupport=0.01).fit(baskets(rows))) == frequent_sets(rows, 0.01)
    rows = [[row[:2], row[2:3], row[3:5]] for row in rows]
    assert found_sequences(rows, minSupport=0.01) == frequent_sequences(rows, 0.01, 10)


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        (pa.string(), ["", "a long name of something, with 🙂"]),
        (pa.large_string(), ["a", "b"]),
        (pa.dictionary(pa.int8(), pa.string()), ["a", "b"]),
        (pa.bool_(), [True, False]),
        (pa.int8(), [-1, 3]),
        (pa.int64(), [2**62, 2**62 + 1]),
        (pa.float32(), [0.5, float("inf")]),
        (pa.binary(), [b"\xff", b""]),
        (pa.date32(), [datetime.date(2020, 1, 1), datetime.date(1950, 1, 1)]),
        (pa.decimal128(5, 2), [Decimal("1.50"), Decimal("-2.00")]),
    ],
    ids=str,
)
def test_items_of_any_simple_type(kind, values, tmp_path):
    table = baskets([values, values, values[:1]], pa.list_(kind))
    FPGrowth(minConfidence=0.6).fit(table).save(tmp_path)
    model = FPGrowthModel.load(tmp_path)
    assert sorted(row.freq for row in model.freqItemsets.collect()) == [2, 2, 3]
    assert suggestions(model, table) == [[], [], values[1:]]


def test_both_zeros_are_one_item_and_so_are_all_nans():
    table = baskets([[0.0, np.nan], [-0.0, -np.nan], [None]], pa.list_(pa.float64()))
    assert [row.freq for row in FPGrowth(minSupport=0.5).fit(table).freqItemsets.collect()] == [2, 2, 2]


@pytest.mark.parametrize("rows", [[[], []], [[1], [2], []]], ids=str)
def test_a_model_without_patterns(rows, tmp_path):
    FPGrowth(minSupport=0.5).fit(pa.table({"items": rows})).save(tmp_path)
    model = FPGrowthModel.load(tmp_path)
    assert sets_of(model) == rules_of(model) == {} and suggestions(model, baskets([[1]])) == [[]]


def test_a_null_set_in_a_sequence_is_an_empty_one():
    assert found_sequences([[[1], None, [2]]]) == frequent_sequences([[[1], [2]]], 0.1, 10)


def test_suggestions_follow_the_confidence_and_the_type_of_the_column():
    model = FPGrowth(minSupport=0.1).fit(baskets([[1, 300], [1]]))
    assert suggestions(model, baskets([[1]])) == [[]]
    assert (
        suggestions(model.setMinConfidence(0.5), baskets([[1, 9]] * 70, pa.list_(pa.int32()))) == [[300]] * 70
    )
    for table in (baskets([[1]], pa.list_(pa.int8())), pa.table({"items": [["1"]]})):
        with pytest.raises(FiresteelError, match="'items'.*where a list of .* is needed"):
            model.transform(table)


def test_a_grid_of_supports_equals_separate_fits():
    rows = np.random.default_rng(1).integers(8, size=(60, 5)).tolist()
    stage, supports = FPGrowth(minConfidence=0.3), [0.2, 0.02, 0.5, 1.0]
    for support, model in zip(supports, stage.fit(baskets(rows), [{stage.minSupport: s} for s in supports])):
        assert sets_of(model) == frequent_sets(rows, support)
        assert rules_of(model) == rules_of(stage.fit(baskets(rows), {stage.minSupport: support}))


def test_a_support_whose_patterns_cannot_fit_is_refused(monkeypatch):
    with pytest.raises(FiresteelError, match="FPGrowth: minSupport is 0.3, or 1 row.*Raise minSupport"):
        FPGrowth().fit(baskets([list(range(60)), [1]]))
    monkeypatch.setenv("FIRESTEEL_MEMORY", "200MB")
    with pytest.raises(FiresteelError, match="probably more than"):
        found_sequences([[[item] for item in range(100)]])
    monkeypatch.setenv("FIRESTEEL_MEMORY", "10MB")
    with pytest.raises(FiresteelError, match="PrefixSpan: minSupport.*lower maxPatternLength"):
        found_sequences([[[item] for item in range(60)]])


@pytest.mark.parametrize("rows", [[[1, 2]], [[[[1]]]], ["a"]], ids=str)
def test_a_column_that_holds_no_sequences(rows):
    with pytest.raises(FiresteelError, match="PrefixSpan: column 'sequence'.*a list of lists"):
        PrefixSpan().findFrequentSequentialPatterns(pa.table({"sequence": rows}))


@pytest.mark.parametrize(
    ("sets", "counts"),
    [
        ([[1], [1, 2]], [1, 1]),
        ([[1], [1]], [1, 1]),
        ([[1], []], [1, 1]),
        ([[1], None], [1, 1]),
        ([[1], [2]], [1, 0]),
        ([[1], [2], [3], [1, 2], [1, 2, 3]], [1] * 5),
        ([[1], [2], [3], [1, 2, 3]], [1] * 4),
        ([1], [1]),
    ],
    ids=str,
)
def test_a_damaged_model_is_refused(sets, counts, tmp_path):
    FPGrowth().fit(baskets([[1, 2]])).save(tmp_path)
    pq.write_table(pa.table({"items": sets, "freq": counts}), next(tmp_path.glob("data/*.parquet")))
    with pytest.raises(StorageError, match="damaged"):
        FPGrowthModel.load(tmp_path)
