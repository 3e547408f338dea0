"""The searches against brute force, on each kind of frame, and their refusals."""

import numpy as np
import polars
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from firesteel.algorithms.lsh import matching
from firesteel.core.errors import IllegalArgumentException, StorageError
from firesteel.engine.local import LocalDataset
from firesteel.ml.feature import BucketedRandomProjectionLSH, MinHashLSH, StandardScaler, VectorAssembler
from firesteel.ml.linalg import Vectors
from firesteel.ml.pipeline import Pipeline
from firesteel.store.folder import Folder
from tests.compare import column
from tests.neighbours.samples import NAMES, SETTINGS, THRESHOLDS, distance, points, rows, stage

every_family = pytest.mark.parametrize("name", SETTINGS)

KINDS = {
    "embedded": lambda frame: frame,
    "arrow": lambda frame: frame.toArrow(),
    "pandas": lambda frame: frame.toPandas(),
    "polars": lambda frame: polars.from_arrow(frame.toArrow()),
}


@pytest.fixture(scope="module")
def frame_of(session):
    return lambda values: session.createDataFrame(rows(values), NAMES)


def buckets(model, frame):
    return np.array([[each[0] for each in row] for row in column(model.transform(frame), "hashes")])


def brute_force(name, model, frame_of, a, b):
    """Each pair's distance, or infinity if it shares no bucket."""
    shared = (buckets(model, frame_of(a))[:, None] == buckets(model, frame_of(b))).any(axis=2)
    return np.where(shared, distance(name, a[:, None], b), np.inf)


def assert_pairs(joined, distances, threshold):
    ids = ([row["id"] for row in column(joined, side)] for side in ("datasetA", "datasetB"))
    found = sorted(zip(*ids, column(joined, "distCol")))
    assert [[a, b] for a, b, _ in found] == np.argwhere(distances < threshold).tolist()
    assert [each[2] for each in found] == pytest.approx(distances[distances < threshold])


@every_family
@settings(max_examples=12)
@given(
    seed=st.integers(0, 99),
    count=st.integers(1, 70),
    width=st.sampled_from([1, 6, 150]),
    task_bytes=st.sampled_from([900, 5000, 1 << 30]),
)
def test_a_join_finds_each_pair_once_however_it_is_cut(name, frame_of, seed, count, width, task_bytes):
    a, b = (points(count, seed + side, width, 2 / width) for side in (0, 1))
    model = stage(name, seed=seed).fit(frame_of(a))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(LocalDataset, "task_bytes", task_bytes * max(width // 15, 1))
        patch.setattr(matching, "_PAIRS_AT_ONCE", 200)
        joined = model.approxSimilarityJoin(frame_of(a), frame_of(b), THRESHOLDS[name] * 1.21).toArrow()
    assert_pairs(joined, brute_force(name, model, frame_of, a, b), THRESHOLDS[name] * 1.21)


@every_family
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("hashed", [False, True])
def test_each_kind_of_frame_is_searched_and_comes_back(name, kind, hashed, frame_of):
    a, b = points(50, 1), points(30, 2)
    left, right = KINDS[kind](frame_of(a)), KINDS[kind](frame_of(b))
    model = stage(name).fit(left)
    left, distances = model.transform(left) if hashed else left, brute_force(name, model, frame_of, a, b)
    joined, near = model.approxSimilarityJoin(left, right, 2.2), model.approxNearestNeighbors(left, b[0], 4)
    assert type(joined) is type(near) is type(left)
    assert_pairs(joined, distances, 2.2)
    assert column(near, "id") == np.argsort(distances[:, 0], kind="stable")[:4].tolist()
    assert column(near, "distCol") == pytest.approx(np.sort(distances[:, 0])[:4])
    again = model.approxNearestNeighbors(near, a[column(near, "id")[-1]], 1)
    assert (column(again, "distCol"), list(again.columns if kind != "arrow" else again.column_names)) == (
        [0],
        [*NAMES, "hashes", "distCol"],
    )
    first = column(joined, "datasetA")[0]
    assert first["features"] == Vectors.dense(a[first["id"]]) and len(first["hashes"][0].toArray()) == 1
    nothing = left.limit(0) if kind == "embedded" else left[:0]
    assert column(model.approxSimilarityJoin(nothing, right, 1), "distCol") == []
    assert column(model.approxNearestNeighbors(nothing, b[0], 1), "distCol") == []


def test_the_nearest_rows_of_many_blocks_keep_their_pandas_index():
    values = np.random.default_rng(0).normal(size=40_000)
    table = pa.table({"x": values}).to_pandas().set_axis(np.arange(40_000) + 7)
    table = VectorAssembler(inputCols=["x"], outputCol="features").transform(table)
    near = stage("BucketedRandomProjectionLSH").fit(table).approxNearestNeighbors(table, [0.4], 9)
    assert list(near.index) == list(np.argsort(abs(values - 0.4))[:9] + 7)


@pytest.mark.parametrize("kind", ["pandas", "polars"])
def test_categories_and_null_vectors_come_along(kind, frame_of):
    frame = frame_of(points(20, 3)).selectExpr("*", "IF(id % 2 = 0, features, NULL) AS spare")
    table = KINDS[kind](frame)
    table = table.astype({"tag": "category"}) if kind == "pandas" else table.cast({"tag": polars.Categorical})
    joined = column(stage("MinHashLSH").fit(table).approxSimilarityJoin(table, table, 0.01), "datasetA")
    assert {(row["id"], row["tag"], row["spare"]) for row in joined} == set(
        frame.select("id", "tag", "spare").collect()
    )


def test_the_rows_of_a_join_can_be_queried(frame_of):
    frame = frame_of(values := points(40, 3))
    model = stage("MinHashLSH").fit(frame)
    joined = model.approxSimilarityJoin(frame, frame, 0.8).filter("datasetA.id < datasetB.id")
    found = joined.selectExpr("datasetA.id AS a", "datasetB.id AS b").orderBy("a", "b").collect()
    near = np.triu(brute_force("MinHashLSH", model, frame_of, values, values) < 0.8, 1)
    assert list(map(list, found)) == np.argwhere(near).tolist()


def test_identical_rows_each_have_their_pairs_and_the_threshold_is_exclusive(session):
    frame = session.createDataFrame([(Vectors.dense(x, 0.0),) for x in (0.0, -0.0, 3.0)], ["features"])
    model = stage("BucketedRandomProjectionLSH", bucketLength=50.0, numHashTables=20).fit(frame)
    assert [model.approxSimilarityJoin(frame, frame, limit).count() for limit in (0, 3, 3.1)] == [0, 5, 9]


def test_it_hashes_what_an_earlier_stage_scaled(frame_of):
    frame, scaler = frame_of(points(30, 4)), StandardScaler(inputCol="features", outputCol="z", withMean=True)
    model = Pipeline(stages=[scaler, stage("BucketedRandomProjectionLSH").setInputCol("z")]).fit(frame)
    scaled = model.stages[0].transform(frame).toArrow()
    assert (buckets(model, frame) == buckets(model.stages[1], scaled)).all()


def test_min_hashes_agree_about_as_often_as_the_sets_overlap(session):
    slots = np.random.default_rng(0).permutation(5000)
    sets = [(Vectors.sparse(5000, dict.fromkeys(part.tolist(), 1.0)),) for part in (slots[:60], slots[20:80])]
    frame = session.createDataFrame(sets, ["features"])
    first, second = buckets(stage("MinHashLSH", numHashTables=2000).fit(frame), frame)
    assert np.mean(first == second) == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize(
    ("name", "bad", "message"),
    [
        ("MinHashLSH", Vectors.sparse(15, [3], [-0.0]), "a vector of zeros"),
        ("MinHashLSH", None, "null"),
        ("BucketedRandomProjectionLSH", Vectors.sparse(15, [3], [np.nan]), "NaN in slot 3"),
        ("BucketedRandomProjectionLSH", Vectors.dense([np.inf] * 15), "inf in slot 0"),
        (
            "BucketedRandomProjectionLSH",
            Vectors.dense([1.7e308] * 15),
            "values whose bucket number overflows",
        ),
        ("BucketedRandomProjectionLSH", Vectors.dense(1.0, 2.0), "vectors of size 2, where 15"),
    ],
)
def test_a_vector_that_cannot_be_hashed(name, bad, message, session, frame_of):
    model = stage(name).fit(good := frame_of(points(5, 1)))
    frame = session.createDataFrame([(1, bad)], good.select("id", "features").schema)
    for attempt in (
        lambda: model.transform(frame).collect(),
        lambda: model.approxNearestNeighbors(frame, np.ones(15), 1),
        lambda: model.approxSimilarityJoin(good, frame, 1),
    ):
        with pytest.raises(IllegalArgumentException, match=f"{name}Model: column 'features' holds {message}"):
            attempt()
    with pytest.raises(IllegalArgumentException, match=f"{name}Model: .*(key|not a vector)"):
        model.approxNearestNeighbors(good, bad, 1)


def test_bad_arguments(frame_of):
    model = stage("MinHashLSH").fit(frame := frame_of(points(5, 1)))
    other = stage("MinHashLSH", numHashTables=2).fit(frame).transform(frame)
    for attempt, message in (
        (lambda: model.approxNearestNeighbors(frame, np.ones(15), 0), "numNearestNeighbors is 0"),
        (lambda: model.approxNearestNeighbors(other, np.ones(15), 1), "lacks this model's 4 hashes"),
        (lambda: model.approxSimilarityJoin(frame, frame, np.nan), "threshold is NaN"),
        (lambda: model.approxSimilarityJoin(frame.withColumnRenamed("id", "hashes"), frame, 1), "of hashes"),
        (lambda: BucketedRandomProjectionLSH(inputCol="features").fit(frame), "bucketLength is not set"),
        (lambda: stage("BucketedRandomProjectionLSH", numHashTables=10**11).fit(frame), "would take .* GB"),
    ):
        with pytest.raises(IllegalArgumentException, match=message):
            attempt()


def test_a_table_of_pairs_beyond_the_memory_budget_is_refused(frame_of, monkeypatch):
    model = stage("MinHashLSH").fit(table := frame_of(points(200, 1)).toArrow())
    monkeypatch.setenv("FIRESTEEL_MEMORY", "1MB")
    with pytest.raises(IllegalArgumentException, match="pairs already take"):
        model.approxSimilarityJoin(table, table, 1)


@pytest.mark.parametrize("numbers", [[], [1, 2, 3], [1, -2], [1, None]])
def test_damaged_coefficients(numbers, frame_of, tmp_path):
    (model := MinHashLSH(inputCol="features").fit(frame_of(points(2, 1)))).save(tmp_path)
    Folder(tmp_path).write_row([("randCoefficients", pa.list_(pa.int32()), numbers)])
    with pytest.raises(StorageError, match="damaged"):
        type(model).load(tmp_path)
