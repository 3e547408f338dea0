import pytest

from tests.recommendation.support import TABLE


@pytest.fixture(scope="package")
def frame(spark):
    return spark.createDataFrame(TABLE.to_pandas()).coalesce(2).localCheckpoint()
