"""Names by which DuckDB reads Parquet on any file system, and only the parts of it that it needs."""

import re
import threading
from functools import cache
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from firesteel.core.forks import freed_by_fork
from firesteel.store.location import Location

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_PROTOCOL = "firesteel"
_lock = freed_by_fork(threading.Lock())
_named: WeakValueDictionary[str, Location] = WeakValueDictionary()


def duck_path(connection: "DuckDBPyConnection", file: Location) -> str:
    """The name is good while the caller holds the location."""
    if file.is_local:
        return re.sub(r"[*?\[]", r"[\g<0>]", file.path)  # DuckDB takes every path for a pattern.
    with _lock:
        if not connection.filesystem_is_registered(_PROTOCOL):
            connection.register_filesystem(_file_system())
        # The version is in the name, since DuckDB keeps what it has read under that.
        _named[name := f"{_PROTOCOL}://{id(file)}-{hash((file, *file.version()))}"] = file
    return name


class _Opened(threading.local):
    """DuckDB's threads share a file, and seek before each read. So each has its own place in it."""

    place = 0

    def __init__(self, location: Location, file: Any) -> None:
        self.location, self.file = location, file

    def seek(self, place: int) -> None:
        self.place = place

    def tell(self) -> int:
        return self.place

    def read(self, count: int) -> bytes:
        with self.location.reaching():
            content = self.file.read_at(count, self.place)
        self.place += len(content)
        return content

    def close(self) -> None:
        self.file.close()


@cache
def _file_system() -> Any:
    from fsspec import AbstractFileSystem

    class Named(AbstractFileSystem):
        protocol = _PROTOCOL

        def glob(self, path: str, **_: object) -> list[str]:
            return [path]

        def info(self, path: str, **_: object) -> dict[str, Any]:
            return {"name": path, "type": "file", "size": _named[path].known().size}

        def modified(self, path: str) -> Any:
            return _named[path].known().mtime

        def open(self, path: str, *_: object, **__: object) -> _Opened:
            with (location := _named[path]).reaching():
                return _Opened(location, location.open())

    return Named()
