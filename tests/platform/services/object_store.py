"""Moto's server, which speaks S3."""

import sys
import urllib.request

import pytest

from tests.platform.services.process import HOST, free_port, serving


@pytest.fixture(scope="session")
def object_store(tmp_path_factory):
    """The address of a store that has the bucket `lake`."""
    address = f"http://{HOST}:{(port := free_port())}"
    command = [sys.executable, "-m", "moto.server", "-H", HOST, "-p", str(port)]
    with serving(command, tmp_path_factory.mktemp("s3") / "log", port, {"AWS_EC2_METADATA_DISABLED": "true"}):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        direct.open(urllib.request.Request(f"{address}/lake", method="PUT")).close()
        yield address
