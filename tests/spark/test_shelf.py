"""Copies of the blocks on the executors' disks."""

import os
from pathlib import Path

import pytest

from firesteel.engine import open_frame

ROWS = 40_000
TOTAL = ROWS * (ROWS - 1) // 2


@pytest.fixture
def numbers(cluster):
    """In 20 partitions, so that summaries merge on the executors. The last four are empty."""
    cluster.conf.set("spark.firesteel.taskMemory", "1KB")
    return open_frame(cluster.range(0, ROWS * 5 // 4, 1, 20).where(f"id < {ROWS}")).dataset(["id"])


@pytest.fixture
def copies(cluster):
    folders = cluster.sparkContext.range(1).map(lambda _: os.environ["SPARK_LOCAL_DIRS"]).first().split(",")
    return lambda: sorted(path for folder in folders for path in Path(folder).glob("firesteel-*"))


def total(data):
    return data.aggregate(lambda block: int(block.columns["id"].to_numpy().sum()), lambda a, b: a + b)


def test_passes_read_the_copies_and_survive_their_loss(numbers, copies):
    with numbers.persist() as data:
        assert total(data) == TOTAL and len(copies()) == 16
        first, second, *_ = sorted(copies(), key=lambda path: int(path.name.rpartition("-")[2]))
        first.write_bytes(second.read_bytes())
        assert total(data) == TOTAL + (ROWS // 16) ** 2  # which only the copies can give
        first.unlink()
        assert total(data) == TOTAL and len(copies()) == 16
    assert not copies()


def test_an_error_leaves_no_copy(numbers, copies):
    with pytest.raises(KeyError), numbers.persist() as data:
        assert total(data) == TOTAL and copies()
        raise KeyError
    assert not copies()


def test_copies_can_be_turned_off(cluster, numbers, copies):
    cluster.conf.set("spark.firesteel.localCopies", "false")
    try:
        with numbers.persist() as data:
            assert total(data) == TOTAL and not copies()
    finally:
        cluster.conf.unset("spark.firesteel.localCopies")
