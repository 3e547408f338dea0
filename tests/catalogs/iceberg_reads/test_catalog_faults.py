"""A REST catalog that is closed, silent or unwilling, and settings that we refuse."""

import json
import socket
import threading
import traceback
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from firesteel.core.errors import FiresteelError

SECRET = "s3cr3t-value"


@pytest.fixture
def failure(session, setting):
    """All that a user would see of the error."""

    def run(**own):
        own = {"": "org.apache.iceberg.spark.SparkCatalog", "type": "rest", **own}
        setting({f"spark.sql.catalog.far.{key}".rstrip("."): value for key, value in own.items()})
        with pytest.raises(FiresteelError) as raised:
            session.table("far.db.t")
        assert SECRET not in "".join(traceback.format_exception(raised.value))
        return str(raised.value)

    return run


def test_a_closed_port(failure):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{held.getsockname()[1]}"
        assert f"{address} cannot be reached" in failure(uri=f"http://me:{SECRET}@{address}")


@pytest.mark.parametrize("login", ["token", "credential"])
def test_a_silent_server(failure, setting, login):
    setting({"spark.firesteel.storage.timeout": "0.1"})
    with socket.create_server(("127.0.0.1", 0)) as server:
        uri = f"http://127.0.0.1:{server.getsockname()[1]}"
        assert "gave no answer in 0.1 s" in failure(uri=uri, **{login: SECRET})


@pytest.mark.parametrize(
    ("status", "login", "message"),
    [
        (401, {"token": SECRET}, "refused the login"),
        (401, {"credential": f"me:{SECRET}"}, "refused the login"),
        (403, {"token": SECRET}, "denied access"),
        (500, {"token": SECRET}, "failed: Oops"),
        (200, {"token": SECRET}, "damaged"),
        (200, {"token": f"{SECRET}\nX: y"}, "line break"),
    ],
)
def test_a_refusal_that_quotes_the_request(failure, status, login, message):
    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(status)
            self.end_headers()
            error = {"message": f"I was given {SECRET}", "type": "Oops", "code": status}
            self.wfile.write(json.dumps({"error": error}).encode())

        do_POST = do_GET

        def log_message(self, *parts):
            pass

    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            assert message in failure(uri=f"http://127.0.0.1:{server.server_port}", **login)
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "needs spark.sql.catalog.far.uri"),
        ({"type": "hadoop"}, "needs spark.sql.catalog.far.warehouse"),
        ({"type": "glue"}, "catalog of type 'glue'"),
        ({"catalog-impl": "org.apache.iceberg.nessie.NessieCatalog"}, "NessieCatalog"),
        ({"": "org.example.JdbcCatalog"}, "catalog class 'org.example.JdbcCatalog'"),
    ],
)
def test_settings_that_cannot_be_followed(failure, settings, message):
    assert message in failure(**settings)
