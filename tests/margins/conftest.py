import pytest

from firesteel.core import block


@pytest.fixture
def many_blocks(monkeypatch):
    monkeypatch.setattr(block, "MAX_ROWS", 64)


@pytest.fixture
def distributed(spark):
    spark.conf.set("spark.firesteel.collectLimit", "0")
    yield spark
    spark.conf.unset("spark.firesteel.collectLimit")
