"""Hadoop's own file systems, in the JVM of a live Spark. They act as its user, with its tokens and keys."""

import posixpath
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from pyarrow import fs

from firesteel.core.sessions import is_connect, live_session
from firesteel.store.filesystems.handler import Handler, file_info

_COPIED_BYTES = 1 << 24


@lru_cache(1)
def _classes(context: Any) -> tuple[Any, Any]:
    """Each dot of a name is a request to the JVM."""
    apache = context._jvm.org.apache
    return apache.hadoop.fs.Path, apache.commons.io.IOUtils


def has_driver(context: Any, scheme: str) -> bool:
    """Those of the object stores are not among Spark's own jars."""
    from py4j.protocol import Py4JJavaError

    try:
        context._jvm.org.apache.hadoop.fs.FileSystem.getFileSystemClass(
            scheme, context._jsc.hadoopConfiguration()
        )
    except Py4JJavaError:
        return False
    return True


def store_settings(context: Any) -> dict[str, str]:
    """Those of the object stores."""
    found = _configuration(context).getValByRegex(r"^fs\.(s3a|gs|azure)\.")
    return {key: found.get(key) for key in found}


def _configuration(context: Any) -> Any:
    session = live_session()
    if session and not is_connect(session):
        return session._jsparkSession.sessionState().newHadoopConf()
    return context._jsc.hadoopConfiguration()


class SparksFileSystem(Handler):
    def __init__(self, context: Any, root: str, seconds: float) -> None:
        super().__init__(seconds)
        self._path, self._streams = _classes(context)
        settings = _configuration(context)
        self._system = self.ask(lambda: self._path(f"{root}/").getFileSystem(settings))
        self.root = self._system.getUri().toString().rstrip("/") if root.endswith("//") else root

    def _status(self, path: str) -> fs.FileInfo:
        return _info(path, self._system.getFileStatus(self._path(path)))

    def _list(self, path: str) -> list[fs.FileInfo]:
        found = self._system.listStatus(self._path(path))
        return [_info(posixpath.normpath(each.getPath().toUri().getPath()), each) for each in found]

    def _make(self, path: str) -> None:
        if not self._system.mkdirs(self._path(path)):
            raise OSError("the folder was not made")

    def _rename(self, source: str, target: str, replace: bool) -> None:
        """Hadoop would move a folder into one that exists, and would not replace a file."""
        if replace:
            self._delete(target, False)
        if not self._system.rename(self._path(source), self._path(target)):
            raise OSError(f"{posixpath.basename(source)} was not renamed")

    def _delete(self, path: str, recursive: bool) -> None:
        self._system.delete(self._path(path), recursive)

    def _open(self, path: str) -> tuple[int, Callable[[int, int], bytes], Callable[[], None]]:
        size, stream = self._status(path).size, self._system.open(self._path(path))

        def read(offset: int, count: int) -> bytes:
            stream.seek(offset)
            return bytes(self._streams.toByteArray(stream, count))

        return size, read, stream.close

    def _create(self, path: str) -> Any:
        return self._system.create(self._path(path), True)

    def copy_file(self, source: str, target: str) -> None:
        """Inside the JVM, since bytes cross to Python slowly."""
        stream, sink = self.ask(self._system.open, self._path(source)), self.ask(self._create, target)
        while self.ask(self._streams.copyLarge, stream, sink, 0, _COPIED_BYTES):
            pass
        self.ask(sink.close)
        self.ask(stream.close)

    def _fault(self, error: Exception) -> OSError:
        java = getattr(error, "java_exception", None)
        text = str(error) if java is None else java.toString()
        kind = FileNotFoundError if text.startswith("java.io.FileNotFoundException") else OSError
        return kind(text.removeprefix("org.apache.hadoop.security."))


def _info(path: str, status: Any) -> fs.FileInfo:
    return file_info(path, status.isDirectory(), status.getLen(), status.getModificationTime())
