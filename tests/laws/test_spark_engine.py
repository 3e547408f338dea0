"""On a real Spark frame, every stage gives what it gives embedded."""

import pytest

from tests.compare import assert_same_frame
from tests.laws.registry import ESTIMATORS
from tests.laws.sample import embedded, on_spark
from tests.laws.support import (
    assert_same_outcome,
    assert_same_rows,
    each_of,
    every_entry,
    mines,
    outcome,
    result,
    usual_outcome,
)


@pytest.fixture(scope="module")
def distributed(spark):
    """A session in which even a small table stays on the executors."""
    spark.conf.set("spark.firesteel.collectLimit", "0")
    yield spark
    spark.conf.unset("spark.firesteel.collectLimit")


@pytest.fixture(scope="module")
def scattered(distributed):
    return on_spark(distributed, [0, 0, 50, 120, 120])


@pytest.fixture(scope="module")
def in_first_partition(distributed):
    """Its rows have the keys that they have embedded, so that random draws agree."""
    return on_spark(distributed, [0, 120, 120])


@every_entry
def test_a_ready_stage_gives_the_same_among_empty_partitions(entry, scattered):
    found, expected = result(entry.ready, scattered), result(entry.ready, embedded())
    if isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-9)
    else:
        assert type(found) is type(scattered)
        (assert_same_rows if mines(entry.ready) else assert_same_frame)(found, expected)


@each_of(ESTIMATORS)
def test_a_fit_gives_the_same_model_among_empty_partitions(entry, scattered, in_first_partition):
    model = entry.make().fit(in_first_partition if entry.random else scattered)
    assert_same_outcome(outcome(model, embedded()), usual_outcome(entry))
    for scores in ("avgMetrics", "validationMetrics"):
        assert getattr(model, scores, []) == pytest.approx(getattr(entry.ready, scores, []), rel=1e-9)
