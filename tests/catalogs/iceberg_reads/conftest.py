"""Tables that PyIceberg writes, in a hadoop catalog named `lake`."""

from contextlib import ExitStack, contextmanager

import pytest

from firesteel.sql.catalogs.lookup import catalog_of


@contextmanager
def configured(session, settings):
    for key, value in settings.items():
        session.conf.set(key, value)
    try:
        yield
    finally:
        for key in settings:
            session.conf.unset(key)


@pytest.fixture
def setting(session):
    """Sets Spark's settings until the test ends."""
    with ExitStack() as stack:
        yield lambda settings: stack.enter_context(configured(session, settings))


@pytest.fixture(scope="module")
def lake(session, tmp_path_factory):
    """PyIceberg's catalog. The folder's name holds what a URI or a pattern would misread."""
    settings = {
        "spark.sql.catalog.lake": "org.apache.iceberg.spark.SparkCatalog",
        "spark.sql.catalog.lake.type": "hadoop",
        "spark.sql.catalog.lake.warehouse": str(tmp_path_factory.mktemp("lake") / "it's 100%41 [a]"),
        "spark.sql.session.timeZone": "Asia/Tokyo",
    }
    with configured(session, settings):
        with catalog_of("lake").calling() as client:
            pass
        yield client
