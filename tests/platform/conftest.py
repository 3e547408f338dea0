"""The platform's servers. Each starts once, when a test first asks for it.

FIRESTEEL_TEST_SERVICES may name the folder of a running `python -m tests.platform.services`, to use instead.
"""

import os
from pathlib import Path

import pytest

from tests.platform.services.atlas import atlas  # noqa: F401
from tests.platform.services.hadoop import Cluster, running_cluster
from tests.platform.services.iceberg import iceberg_rest, iceberg_session, iceberg_spark  # noqa: F401
from tests.platform.services.kerberos import Kdc, running_kdc
from tests.platform.services.metastore import metastore, secure_metastore  # noqa: F401
from tests.platform.services.object_store import object_store  # noqa: F401
from tests.platform.services.submitting import command, driver_bundle, submit  # noqa: F401

RUNNING = os.environ.get("FIRESTEEL_TEST_SERVICES")


@pytest.fixture(scope="session")
def kdc(tmp_path_factory):
    if RUNNING:
        yield Kdc(Path(RUNNING, "kdc"))
    else:
        with running_kdc(tmp_path_factory.mktemp("services") / "kdc") as started:
            yield started


@pytest.fixture(scope="session")
def cluster(needs_spark, kdc):
    folder = kdc.folder.with_name("hadoop")
    if RUNNING:
        yield Cluster(folder, kdc)
    else:
        with running_cluster(folder, kdc) as started:
            yield started


@pytest.fixture
def as_analyst(cluster, monkeypatch):
    """This process, and those that it starts, hold the analyst's ticket and the cluster's configuration."""
    for name, value in cluster.env("analyst").items():
        monkeypatch.setenv(name, value)
    return cluster
