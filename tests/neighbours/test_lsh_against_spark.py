"""The same seed gives Spark's hashes, neighbours and pairs, embedded and on Spark."""

import pytest

from firesteel.core.errors import IllegalArgumentException
from tests.compare import MLLIB, assert_same_frame
from tests.neighbours.samples import NAMES, SETTINGS, THRESHOLDS, points, rows, stage, vector

every_family = pytest.mark.parametrize("name", SETTINGS)

A, B = points(90, 1), points(60, 2)


@pytest.fixture(scope="module")
def on_spark(spark):
    frames = (spark.createDataFrame(rows(values, MLLIB), NAMES) for values in (A, B))
    return [frame.withMetadata("tag", {"note": "kept"}).localCheckpoint() for frame in frames]


@pytest.fixture(scope="module")
def embedded(session):
    return [session.createDataFrame(rows(values), NAMES) for values in (A, B)]


def pairs(frame):
    return sorted(frame.collect(), key=lambda row: (row.datasetA.id, row.datasetB.id))


def assert_same_pairs(found, expected):
    assert len(found) == len(expected) > 20
    assert [repr(row[:2]) for row in found] == [repr(row[:2]) for row in expected]
    assert [row[2] for row in found] == pytest.approx([row[2] for row in expected], abs=1e-12)


@every_family
def test_hashes(name, on_spark, embedded):
    theirs = stage(name, MLLIB).fit(on_spark[0])
    ours, expected = stage(name).fit(on_spark[0]), theirs.transform(on_spark[1])
    assert repr(ours).replace(ours.uid, "") == repr(theirs).replace(theirs.uid, "")
    assert ours.transform(on_spark[1]).schema == expected.schema
    assert_same_frame(ours.transform(on_spark[1]), expected)
    assert_same_frame(ours.transform(embedded[1]).drop("tag"), expected.drop("tag"))


@every_family
def test_nearest_neighbours(name, on_spark, embedded):
    theirs, ours = stage(name, MLLIB).fit(on_spark[0]), stage(name).fit(embedded[0])
    expected = theirs.approxNearestNeighbors(on_spark[0], vector(B[0], True, MLLIB), 500, "far")
    key = vector(B[0], False)
    found = ours.approxNearestNeighbors(on_spark[0], key, 500, "far")
    assert found.schema == expected.schema
    assert_same_frame(found, expected.orderBy("far", "id"))
    few = ours.approxNearestNeighbors(ours.transform(embedded[0]), key, 3, "far")
    assert_same_frame(few.drop("tag"), expected.orderBy("far", "id").limit(3).drop("tag"))


@every_family
def test_a_join(name, on_spark, embedded):
    theirs, ours = stage(name, MLLIB).fit(on_spark[0]), stage(name).fit(embedded[0])
    expected = theirs.approxSimilarityJoin(*on_spark, THRESHOLDS[name])
    # One side comes with hashes that MLlib made.
    found = ours.approxSimilarityJoin(theirs.transform(on_spark[0]), on_spark[1], THRESHOLDS[name])
    assert found.schema == expected.schema
    assert_same_pairs(pairs(found), wanted := pairs(expected))
    found = ours.approxSimilarityJoin(*embedded, THRESHOLDS[name])
    assert found.dtypes == expected.dtypes
    assert_same_pairs(pairs(found), wanted)


def test_a_join_with_itself_in_many_small_tasks(spark, on_spark):
    name, frame = "BucketedRandomProjectionLSH", on_spark[1].drop("when")
    expected = stage(name, MLLIB).fit(frame).approxSimilarityJoin(frame, frame, THRESHOLDS[name], "far")
    spark.conf.set("spark.firesteel.taskMemory", "2KB")
    try:
        found = stage(name).fit(frame).approxSimilarityJoin(frame, frame, THRESHOLDS[name], "far")
    finally:
        spark.conf.unset("spark.firesteel.taskMemory")
    assert found.schema == expected.schema
    assert_same_pairs(pairs(found), pairs(expected))


def test_any_other_column_comes_along(on_spark):
    others = [
        "map('k', id) AS `a.map`",
        "CAST(id / 3 AS decimal(9, 2)) AS price",
        "array(struct(`when`)) AS log",
    ]
    frame = on_spark[1].selectExpr(
        "*", *others, "IF(id % 2 = 0, features, NULL) AS spare", "date(`when`) AS day"
    )
    model, own = stage("MinHashLSH").fit(frame), frame.collect()
    near = model.approxNearestNeighbors(frame, B[0], 5).collect()
    joined = [row.datasetB for row in model.approxSimilarityJoin(on_spark[0], frame, 0.6).collect()]
    assert near and joined and all(row[: len(own[0])] == tuple(own[row.id]) for row in near + joined)


def test_a_join_across_engines_is_refused(on_spark, embedded):
    with pytest.raises(IllegalArgumentException, match="only one of the two frames is on Spark"):
        stage("MinHashLSH").fit(embedded[0]).approxSimilarityJoin(embedded[0], on_spark[0], 1)


def test_nothing_to_find(on_spark):
    model, nothing = stage("MinHashLSH").fit(on_spark[0]), on_spark[1].limit(0)
    assert model.approxSimilarityJoin(on_spark[0], nothing, 1).collect() == []
    assert model.approxNearestNeighbors(nothing, B[0], 1).collect() == []
