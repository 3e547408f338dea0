"""What the tests of writing share."""

import pytest
from pyiceberg.table import StaticTable


@pytest.fixture
def lake(session, tmp_path):
    """The embedded session, with an empty warehouse."""
    settings = {"spark.sql.warehouse.dir": str(tmp_path), "spark.sql.session.timeZone": "UTC"}
    for key, value in settings.items():
        session.conf.set(key, value)
    yield session
    session.catalog.setCurrentCatalog("spark_catalog")
    for key in settings:
        session.conf.unset(key)


def folder_of(warehouse, table="t"):
    return warehouse / "iceberg" / "spark_catalog" / "default" / table


def opened(warehouse, table="t"):
    """By PyIceberg's own reader."""
    return StaticTable.from_metadata(str(folder_of(warehouse, table)))


def rows_of(frame):
    return sorted(map(tuple, frame.collect()), key=repr)
