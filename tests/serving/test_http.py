"""`firesteel serve`, as a real process on loopback."""

import http.client
import json
import re
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate

from tests.serving.shop import chances, orders, pipeline

ARROW = "application/vnd.apache.arrow.stream"
TABLE = orders().drop(columns="label")
ROWS = TABLE.to_dict("records")
SERVE = [sys.executable, "-m", "firesteel", "serve"]


class Server:
    def __init__(self, process, port, path, expected):
        self.process, self.port, self.path, self.expected = process, port, path, expected

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)

    def ask(self, body=None, kind="application/json", path="/score", over=None):
        connection = over or self.connect()
        body = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        connection.request("GET" if body is None else "POST", path, body, {"Content-Type": kind})
        response = connection.getresponse()
        content = response.read()
        if not over:
            connection.close()
        is_arrow = response.getheader("content-type") == ARROW
        return response.status, pa.ipc.open_stream(content).read_all() if is_arrow else json.loads(content)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    model, path = pipeline().fit(orders()), str(tmp_path_factory.mktemp("served") / "model")
    model.save(path)
    command = [*SERVE, path, "--port", "0", "--max-body", "2MB"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            line = process.stderr.readline()
            port = re.search(r"http://127\.0\.0\.1:(\d+)", line)
            assert port, line + process.stderr.read()
            yield Server(process, int(port[1]), path, chances(model, TABLE))
        finally:
            process.terminate()
        assert process.stderr.read() == ""  # No request made a traceback.


def stream(table, **options):
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()


def test_it_listens_on_loopback_alone(server):
    assert server.ask(path="/health") == (200, {"status": "ok"})
    sockets = psutil.Process(server.process.pid).net_connections()
    assert [each.laddr.ip for each in sockets if each.status == "LISTEN"] == ["127.0.0.1"]


def test_a_row_a_list_and_a_table_score_as_in_transform(server):
    assert server.ask(ROWS[7])[1]["probability"][1] == pytest.approx(server.expected[7], abs=1e-12)
    assert [each["probability"][1] for each in server.ask(ROWS)[1]] == pytest.approx(
        server.expected, abs=1e-12
    )
    assert server.ask([]) == (200, [])
    plain = pa.table(TABLE)
    for city in (plain["city"], plain["city"].dictionary_encode(), plain["city"].cast(pa.string_view())):
        status, table = server.ask(stream(plain.set_column(1, "city", city)), ARROW)
        assert status == 200
        found = [each["values"][1] for each in table["probability"].to_pylist()]
        assert found == pytest.approx(server.expected, abs=1e-12)


def test_a_skipped_row_keeps_its_place(server):
    _, results = server.ask([ROWS[0], ROWS[1] | {"price": None}, ROWS[2]])
    assert [each["skipped"] for each in results] == [False, True, False]
    assert results[1]["prediction"] is None
    assert results[2]["probability"][1] == pytest.approx(server.expected[2], abs=1e-12)


def test_the_openapi_schema_is_valid_and_describes_the_answers(server):
    _, spec = server.ask(path="/openapi.json")
    validate(spec)
    row, result = (spec["components"]["schemas"][name] for name in ("Row", "Result"))
    assert sorted(row["required"]) == ["city", "items", "price", "zip"]
    for example in (row["examples"][0], ROWS[0], ROWS[0] | {"price": None}):
        Draft202012Validator(row).validate(example)
        status, answer = server.ask(example)
        assert status == 200
        Draft202012Validator(result).validate(answer)
    assert not Draft202012Validator(row).is_valid(ROWS[0] | {"price": "12"})


def repeated_text():
    codes = pa.array(np.zeros(50_000, np.int8))
    return pa.table({"city": pa.DictionaryArray.from_arrays(codes, pa.array(["x" * 100_000]))})


def false_offsets():
    good = stream(pa.table({"city": ["abcdefgh", "ij"]}))
    return good.replace(
        np.array([0, 8, 10], np.int32).tobytes(), np.array([0, 1 << 30, 10], np.int32).tobytes()
    )


BAD = {
    "missing field": ({"city": "Oslo", "zip": "0150", "items": 1}, 422, "'price'"),
    "wrong type": (ROWS[0] | {"price": "cheap"}, 422, "'price'"),
    "unseen category": (ROWS[0] | {"city": "Kyiv"}, 422, "'Kyiv'"),
    "bad row in a list": ([ROWS[0], ROWS[0] | {"city": "Kyiv"}], 422, "row 1"),
    "no object": (5, 422, "Send an object"),
    "list of numbers": ([5], 422, "dict"),
    "not JSON": (b'{"city": ', 400, "column 10"),
    "empty": (b"", 400, "not JSON"),
    "not UTF-8": (b'{"city": "\xff"}', 400, "not JSON"),
    "nested": (b'{"a":' + b"[" * 40 + b"]" * 40 + b"}", 400, "32 deep"),
    "very nested": (b"[" * 100_000, 400, "not JSON"),
    "many rows": ([{}] * 100_001, 413, "100,000"),
}
BAD_ARROW = {
    "not Arrow": (b"city,price", 400, "not an Arrow"),
    "cut short": (stream(pa.table(TABLE))[:-900], 400, "not an Arrow"),
    "false offsets": (false_offsets(), 400, "not an Arrow"),
    "compressed": (stream(pa.table(TABLE), compression="zstd"), 415, "compressed"),
    "rows without bytes": (stream(pa.table({"city": pa.nulls(10**7)})), 413, "100,000"),
    "one text many times": (stream(repeated_text()), 413, "unpacks"),
    "missing column": (stream(pa.table(TABLE).drop_columns("zip")), 422, "'zip'"),
}


@pytest.mark.parametrize("name", [*BAD, *BAD_ARROW])
def test_a_bad_request_is_refused_with_its_cause(server, name):
    body, status, cause = (BAD | BAD_ARROW)[name]
    found, said = server.ask(body, ARROW if name in BAD_ARROW else "application/json")
    assert (found, cause in said["error"]) == (status, True), said


def test_other_types_paths_and_methods_are_refused(server):
    assert server.ask(b"a,b", "text/csv")[0] == 415
    assert server.ask(path="/other")[0] == 404
    assert server.ask(path="/score")[0] == 405


@pytest.mark.parametrize(
    "rest",
    [
        b"Content-Length: 99999999999\r\n\r\n",
        b"Transfer-Encoding: chunked\r\n\r\n200001\r\n" + b" " * 0x200001,
    ],
    ids=["declared", "chunked"],
)
def test_a_large_body_is_refused_before_its_end(server, rest):
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
        connection.sendall(b"POST /score HTTP/1.1\r\nHost: localhost\r\n" + rest)
        assert connection.recv(12) == b"HTTP/1.1 413"


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["size", "indices", "values", "a"]), inner)
    ),
    max_leaves=5,
)


@given(st.dictionaries(st.sampled_from(list(ROWS[0])), VALUES, min_size=1, max_size=2))
def test_no_value_breaks_the_server(server, changes):
    assert server.ask(ROWS[0] | changes)[0] in (200, 422)


@given(st.lists(st.tuples(st.integers(0, 10_000), st.integers(0, 255)), min_size=1, max_size=3))
def test_no_damaged_stream_breaks_the_server(server, changes):
    body = bytearray(stream(pa.table(TABLE[:3]).replace_schema_metadata()))
    for place, byte in changes:
        body[place % len(body)] = byte
    assert server.ask(bytes(body), ARROW)[0] in (200, 400, 413, 415, 422)


def test_a_mixed_load_gets_no_wrong_answer_and_takes_no_more_memory(server):
    bad = [(body, status) for body, status, _ in BAD.values() if len(str(body)) < 1000]
    batch = stream(pa.table(TABLE[:50]))

    def client(seed):
        connection, random = server.connect(), np.random.default_rng(seed)
        for turn, row in enumerate(random.integers(0, len(ROWS) - 30, 400)):
            if turn % 4 == 0:
                body, status = bad[row % len(bad)]
                assert server.ask(body, over=connection)[0] == status
            elif turn % 50 == 1:
                _, table = server.ask(batch, ARROW, over=connection)
                assert table["prediction"].to_pylist() == [float(p > 0.5) for p in server.expected[:50]]
            else:
                count = 30 if turn % 25 == 2 else 1
                _, said = server.ask(ROWS[row : row + count] if count > 1 else ROWS[row], over=connection)
                found = [each["probability"][1] for each in (said if count > 1 else [said])]
                assert np.allclose(found, server.expected[row : row + count], rtol=0, atol=1e-12)
        connection.close()

    def memory_after(seeds):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(client, seeds))
        return psutil.Process(server.process.pid).memory_info().rss

    warm = memory_after(range(4))
    assert memory_after(range(4, 16)) - warm < 4 << 20  # under 1 kB a request


def test_a_port_in_use_is_named(server):
    done = subprocess.run([*SERVE, server.path, "--port", str(server.port)], capture_output=True, text=True)
    assert done.returncode == 1
    assert f"port {server.port}" in done.stderr and "Traceback" not in done.stderr
