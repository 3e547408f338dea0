"""`firesteel serve` under load from this process, over loopback. Each connection waits for its answer."""

import json
import re
import selectors
import socket
import subprocess
import sys
import tempfile
import time

import numpy as np
import pyarrow as pa

from benchmarks.serving.models import flight_table, our_pipeline
from firesteel.serving.http.bodies import ARROW, JSON, to_arrow

SECONDS = 3


def request(body: bytes, kind: str) -> bytes:
    head = f"POST /score HTTP/1.1\r\nHost: localhost\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}"
    return f"{head}\r\n\r\n".encode() + body


def load(port: int, requests: list[bytes], connections: int) -> list[float]:
    selector, times = selectors.DefaultSelector(), list[float]()

    def send(connection: socket.socket) -> None:
        selector.modify(connection, selectors.EVENT_READ, (time.perf_counter(), bytearray()))
        connection.sendall(requests[len(times) % len(requests)])

    for _ in range(connections):
        selector.register(connection := socket.create_connection(("127.0.0.1", port)), selectors.EVENT_READ)
        send(connection)
    deadline = time.perf_counter() + SECONDS
    while selector.get_map():
        for key, _ in selector.select():
            started, answer = key.data
            answer += key.fileobj.recv(1 << 20)
            assert answer.startswith(b"HTTP/1.1 200"), answer
            length = re.search(rb"content-length: (\d+)\r\n.*?\r\n\r\n", answer[:300], re.DOTALL)
            if len(answer) == length.end() + int(length[1]):
                times.append((now := time.perf_counter()) - started)
                send(key.fileobj) if now < deadline else selector.unregister(key.fileobj).fileobj.close()
    return times


def main() -> None:
    table = flight_table()
    frame = table.test[[*table.categories, *table.numbers]][:10_000]
    rows = frame.to_dict("records")
    singles = [request(json.dumps(row).encode(), JSON) for row in rows]
    loads = [
        ("JSON", 1, 1, singles),
        ("JSON", 1, 16, singles),
        ("JSON", 1000, 1, [request(json.dumps(rows[:1000]).encode(), JSON)]),
        ("Arrow", 10_000, 1, [request(to_arrow(pa.table(frame)), ARROW)]),
    ]
    print(
        "| Body | Rows | Connections | Requests a second | Median ms | 99th percentile |\n" + "|---" * 6 + "|"
    )
    with tempfile.TemporaryDirectory() as folder:
        our_pipeline(table).save(f"{folder}/model")
        command = [sys.executable, "-m", "firesteel", "serve", f"{folder}/model", "--port", "0"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                port = int(re.search(r":(\d+)/", server.stderr.readline())[1])
                for kind, count, connections, requests in loads:
                    times = load(port, requests, connections)
                    median, tail = np.percentile(times, [50, 99]) * 1000
                    figures = f"{len(times) / SECONDS:,.0f} | {median:.2f} | {tail:.2f}"
                    print(f"| {kind} | {count:,} | {connections} | {figures} |", flush=True)
            finally:
                server.terminate()
