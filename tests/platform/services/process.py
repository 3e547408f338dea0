"""A server in a child process, which listens on loopback only."""

import contextlib
import ipaddress
import os
import random
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

import psutil

HOST = "127.0.0.1"
# These servers do little work, so a quick start matters more than peak speed.
LIGHT_JVM = [
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
    "-Djava.net.preferIPv4Stack=true",
]
# Below the ports that the kernel gives out, one of which could be taken before a slow server binds it.
_unused_ports = random.SystemRandom().sample(range(21000, 32000), 11000)


def free_port() -> int:
    while True:
        with contextlib.suppress(OSError), socket.create_server((HOST, port := _unused_ports.pop())):
            return port


def java_home() -> Path:
    return Path(os.environ.get("JAVA_HOME") or Path(shutil.which("java")).resolve().parents[1])


def java(
    main: str, classpath: Iterable[Path | str], *arguments: object, options: Iterable[str] = ()
) -> list[str]:
    """The command that runs the class `main`."""
    path = os.pathsep.join(map(str, classpath))
    return [str(java_home() / "bin/java"), *LIGHT_JVM, *options, "-cp", path, main, *map(str, arguments)]


class Server:
    def __init__(self, process: subprocess.Popen, log: Path):
        self.process, self.log = process, log

    def wait_until(self, ready: Callable[[], object], seconds: float = 180) -> None:
        deadline = time.monotonic() + seconds
        while not ready():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"No start. The end of {self.log}:\n{self.log.read_text()[-4000:]}")
            time.sleep(0.1)
        exposed = [
            found for found in self._listening() if not ipaddress.ip_address(_ipv4(found.ip)).is_loopback
        ]
        if exposed:
            raise RuntimeError(f"The server of {self.log} listens beyond loopback: {exposed}")

    def wait_for_port(self, port: int) -> None:
        self.wait_until(lambda: any(found.port == port for found in self._listening()))

    def wait_for_log(self, text: str) -> None:
        self.wait_until(lambda: text in self.log.read_text(errors="replace"))

    def _family(self) -> list[psutil.Process]:
        with contextlib.suppress(psutil.NoSuchProcess):
            parent = psutil.Process(self.process.pid)
            return [parent, *parent.children(recursive=True)]
        return []

    def _listening(self) -> list:
        found = []
        for member in self._family():
            with contextlib.suppress(psutil.Error):
                found += [c.laddr for c in member.net_connections("tcp") if c.status == psutil.CONN_LISTEN]
        return found

    def stop(self) -> None:
        family = self._family()  # a child may have left the process group, as YARN's containers do
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        for member in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                member.kill()
        self.process.wait()


def _ipv4(address: str) -> str:
    return address.removeprefix("::ffff:")


@contextlib.contextmanager
def serving(
    command: list[str], log: Path, port: int | None = None, env: Mapping[str, str] | None = None
) -> Iterator[Server]:
    """Run `command` in the folder of `log`, with `env` added, and wait until it listens on `port`."""
    log.parent.mkdir(parents=True, exist_ok=True)
    with open(log, "w") as output:
        process = subprocess.Popen(
            command,
            cwd=log.parent,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    server = Server(process, log)
    try:
        if port is not None:
            server.wait_for_port(port)
        yield server
    finally:
        server.stop()
