"""Predictions, recommendations, wide ids, bad input and damaged files."""

import json
import subprocess
import sys
from decimal import Decimal

import numpy as np
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firesteel.algorithms.als.best import Best, Candidates
from firesteel.algorithms.als.factors import Factors
from firesteel.core.errors import IllegalArgumentException, InterchangeWarning, StorageError
from firesteel.ml.recommendation import ALS, ALSModel
from firesteel.sql.tables import to_arrow
from tests.recommendation.support import assert_best, factors, ratings


@pytest.fixture(scope="module")
def model():
    return ALS(rank=5, maxIter=3).fit(ratings())


def test_unknown_and_missing_ids_are_cold_starts(model):
    table = pa.table({"user": [-50.0, 1.0, -43.0, None, np.nan], "item": [4, 4, 5, 4, 4]})
    users, items = factors(model)
    np.testing.assert_allclose(
        model.transform(table)["prediction"], [users[-50] @ items[4]] + [np.nan] * 4, 1e-5
    )
    assert model.transform(table, {model.coldStartStrategy: "DROP"})["user"].to_pylist() == [-50]


@pytest.mark.parametrize("count", [1, 7, 500])
def test_recommendations_are_the_largest_products(model, count):
    users, items = factors(model)
    assert_best(model.recommendForAllUsers(count).collect(), users, items, count)
    assert_best(model.recommendForAllItems(count).collect(), items, users, count)


@given(st.integers(0, 40), st.integers(1, 60), st.integers(1, 20), st.integers(1, 70), st.integers(0, 99))
def test_the_search_equals_a_sort_with_ties_and_zeros(asking, offering, rank, count, seed):
    random = np.random.default_rng(seed)

    def side(size):
        whole = random.integers(-2, 3, (size, rank)) * random.choice([0, 1, 1, 9], (size, 1))
        return Factors(np.arange(size) * 3, whole.astype(np.float32))

    askers, offered = side(asking), side(offering)
    scores = askers.vectors @ offered.vectors.T
    expected = offered.ids[np.argsort(scores, kind="stable")[:, ::-1][:, :count]].tolist()
    assert [
        row for best in Candidates.of(offered).best(askers, count) for row in best.chosen.tolist()
    ] == expected
    halves = (
        Candidates.of(offered.take(slice(at, None, 2))).best(askers, count) for at in range(min(offering, 2))
    )
    assert [row for parts in zip(*halves) for row in Best.merged(parts, count).chosen.tolist()] == expected


@pytest.mark.parametrize("kind", ["embedded", "arrow", "pandas", "polars"])
@pytest.mark.parametrize("wanted", [[4, 9, 4, 5, None], [5]])
def test_a_subset_comes_back_as_its_own_kind(model, session, kind, wanted):
    convert = {"embedded": session.createDataFrame, "arrow": pa.table, "pandas": pa.Table.to_pandas}
    frame = convert.get(kind, polars.from_arrow)(pa.table({"note": ["a"] * len(wanted), "item": wanted}))
    made, (users, items) = model.recommendForItemSubset(frame, 3), factors(model)
    assert type(made) is type(frame)
    if kind in ("arrow", "polars"):
        made = session.createDataFrame(to_arrow(made, ["item", "recommendations"]))
    rows = made.values.tolist() if kind == "pandas" else made.collect()
    assert_best(rows, {key: items[key] for key in wanted if key in items}, users, 3)


def test_a_field_of_every_recommendation_can_be_selected(model):
    made = model.recommendForAllUsers(3)
    found = made.select("recommendations.item", "recommendations.RATING")
    assert found.dtypes == [("item", "array<int>"), ("RATING", "array<float>")]
    assert [list(zip(*row)) for row in found.collect()] == [row[1] for row in made.collect()]


def test_ids_of_64_bits(tmp_path):
    table = ratings()
    table = table.set_column(0, "user", [table["user"].to_numpy() + 2**62])
    with pytest.warns(InterchangeWarning, match="ALSModel: Spark cannot run.*user ids exceed 32 bits"):
        ALS(rank=3, maxIter=40).fit(table).save(tmp_path)
    loaded = ALSModel.load(tmp_path)
    users, items = factors(loaded)
    assert set(users) == set(table["user"].to_pylist())
    assert_best(loaded.recommendForAllItems(2).collect(), items, users, 2)
    assert np.std(loaded.transform(table)["prediction"].to_numpy() - table["rating"].to_numpy()) < 0.5


@pytest.mark.parametrize("kind", [pa.int8(), pa.uint64(), pa.float32(), pa.decimal128(30, 2)])
def test_whole_ids_of_any_numeric_type(model, kind):
    table = pa.table({"user": [-50, -43], "item": [4, 9]})
    found = model.transform(table.set_column(1, "item", table["item"].cast(kind)))
    assert found["prediction"] == model.transform(table)["prediction"]


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("user", ["ann", "bob"], r"'user' is of type string \(such as 'ann'\).*StringIndexer"),
        ("item", [1.0, 2.5], "'item' holds 2.5. Ids must be whole"),
        ("item", [1.0, np.inf], "'item' holds inf. Ids must be whole"),
        ("item", [Decimal("1.0"), Decimal("2.5")], "'item' holds 2.5. Ids must be whole"),
        ("user", np.array([1, 2**63], np.uint64), "'user' holds 9223372036854775808.*64 bits"),
        ("user", [1, None], "'user' holds null.*drop"),
        ("user", [1, np.nan], "'user' holds NaN.*drop"),
        ("rating", [1, None], "'rating' holds null.*drop"),
        ("rating", [1, np.nan], "'rating' holds NaN.*drop"),
        ("rating", [1, 1e39], r"'rating' holds 1e\+39.*32-bit"),
        ("rating", [3e38, 3e38], "overflowed. Divide the ratings"),
    ],
)
def test_bad_ratings(name, values, message):
    with pytest.raises(IllegalArgumentException, match=f"^ALS: .*{message}"):
        ALS().fit(pa.table({"user": [1, 2], "item": [1, 2], "rating": [1, 2], name: values}))


def test_bad_settings(model):
    with pytest.raises(IllegalArgumentException, match="ALS: the equations of rank 1,000,000 need"):
        ALS(rank=10**6).fit(ratings())
    with pytest.raises(IllegalArgumentException, match="ALSModel: numItems is 0"):
        model.recommendForAllUsers(0)
    with pytest.raises(IllegalArgumentException, match="ALSModel: .*no column 'user'"):
        model.recommendForUserSubset(pa.table({"x": [1]}), 1)


@pytest.mark.parametrize(
    ("ids", "vectors"),
    [
        ([1, 1], [[1.0] * 5] * 2),
        ([1, None], [[1.0] * 5] * 2),
        ([1, 2], [[1.0] * 4, [1.0] * 6]),
        ([1, 2], [[1.0] * 5, None]),
        ([1], [[np.nan] * 5]),
        ([1], [2.0]),
        ([], []),
    ],
)
def test_damaged_factors(model, tmp_path, ids, vectors):
    model.save(tmp_path)
    pq.write_table(pa.table({"id": ids, "features": vectors}), next(tmp_path.glob("itemFactors/part-*")))
    with pytest.raises(StorageError, match="damaged"):
        ALSModel.load(tmp_path)


@pytest.mark.parametrize("rank", [0, 6, "5"])
def test_a_damaged_rank(model, tmp_path, rank):
    model.save(tmp_path)
    file = tmp_path / "metadata" / "part-00000"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"rank": rank}))
    with pytest.raises(StorageError, match="damaged"):
        ALSModel.load(tmp_path)


def test_scoring_needs_neither_duckdb_nor_spark(model, tmp_path):
    model.save(tmp_path)
    script = f"""
import sys
sys.modules["duckdb"] = sys.modules["pyspark"] = None
import pyarrow as pa
from firesteel.ml.recommendation import ALSModel
print(ALSModel.load({str(tmp_path)!r}).transform(pa.table({{"user": [-50], "item": [4]}}))["prediction"][0])
"""
    users, items = factors(model)
    printed = subprocess.check_output([sys.executable, "-c", script])
    assert float(printed) == pytest.approx(users[-50] @ items[4], rel=1e-5)
