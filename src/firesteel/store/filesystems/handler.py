"""A client of a Hadoop file system, as `pyarrow.fs` wants it."""

import io
import shutil
import sys
from abc import abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import pyarrow as pa
from pyarrow import fs

from firesteel.store.filesystems.faults import within

T = TypeVar("T")

_PIECE_BYTES = 1 << 22  # so that a request's time does not grow with the file


def file_info(path: str, is_folder: bool, size: int, milliseconds: int) -> fs.FileInfo:
    kind = fs.FileType.Directory if is_folder else fs.FileType.File
    return fs.FileInfo(path, kind, size=None if is_folder else size, mtime_ns=milliseconds * 1_000_000)


class Handler(fs.FileSystemHandler):
    """A subclass makes the requests. This gives each a time limit, and raises its faults as OSError."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds

    @abstractmethod
    def _status(self, path: str) -> fs.FileInfo: ...

    @abstractmethod
    def _list(self, path: str) -> list[fs.FileInfo]: ...

    @abstractmethod
    def _make(self, path: str) -> None: ...

    @abstractmethod
    def _rename(self, source: str, target: str, replace: bool) -> None: ...

    @abstractmethod
    def _delete(self, path: str, recursive: bool) -> None: ...

    @abstractmethod
    def _open(self, path: str) -> tuple[int, Callable[[int, int], bytes], Callable[[], None]]:
        """The size, a function of an offset and a length, and one that closes the file."""

    @abstractmethod
    def _create(self, path: str) -> Any:
        """Something to `write` bytes to, and `close`."""

    @abstractmethod
    def _fault(self, error: Exception) -> OSError: ...

    def ask(self, request: Callable[..., T], *arguments: Any) -> T:
        def asked() -> T:
            try:
                return request(*arguments)
            except OSError:
                raise
            except Exception as error:
                raise self._fault(error) from None

        return within(asked, self.seconds)

    def get_type_name(self) -> str:
        return "hadoop"

    def normalize_path(self, path: str) -> str:
        return path

    def get_file_info(self, paths: Iterable[str]) -> list[fs.FileInfo]:
        return [self._info(path) for path in paths]

    def _info(self, path: str) -> fs.FileInfo:
        try:
            return self.ask(self._status, path)
        except FileNotFoundError:
            return fs.FileInfo(path, fs.FileType.NotFound)

    def get_file_info_selector(self, selector: fs.FileSelector) -> list[fs.FileInfo]:
        found, folders = [], [selector.base_dir]
        for folder in folders:
            try:
                inside = self.ask(self._list, folder)
            except FileNotFoundError:
                if not selector.allow_not_found:
                    raise
                continue
            found += [each for each in inside if each.path != folder]  # Hadoop lists a file as itself.
            folders += [each.path for each in inside if selector.recursive and not each.is_file]
        return found

    def create_dir(self, path: str, recursive: bool) -> None:
        self.ask(self._make, path)

    def delete_dir(self, path: str) -> None:
        self.ask(self._delete, path, True)

    def delete_file(self, path: str) -> None:
        self.ask(self._delete, path, False)

    def move(self, source: str, target: str, replace: bool = True) -> None:
        self.ask(self._rename, source, target, replace)

    def copy_file(self, source: str, target: str) -> None:
        with self.open_input_file(source) as file, self.open_output_stream(target, None) as sink:
            shutil.copyfileobj(file, sink, _PIECE_BYTES)

    def open_input_file(self, path: str) -> pa.NativeFile:
        return pa.PythonFile(_Reader(self, *self.ask(self._open, path)), mode="r")

    open_input_stream = open_input_file

    def open_output_stream(self, path: str, metadata: object) -> pa.NativeFile:
        writer = _Writer(self, self.ask(self._create, path))
        return pa.PythonFile(io.BufferedWriter(writer, _PIECE_BYTES // 4), mode="w")

    def _unused(self, *arguments: object, **named: object) -> Any:
        raise NotImplementedError("this file system does not append or empty a folder.")

    delete_dir_contents = delete_root_dir_contents = open_append_stream = _unused


class _Reader:
    def __init__(
        self, handler: Handler, size: int, read: Callable[[int, int], bytes], close: Callable[[], None]
    ) -> None:
        self._ask, self._size, self._read, self._close = handler.ask, size, read, close
        self._place, self.closed = 0, False

    def tell(self) -> int:
        return self._place

    def seek(self, offset: int, whence: int = 0) -> int:
        self._place = offset + (0, self._place, self._size)[whence]
        return self._place

    def read(self, count: int = -1) -> bytes:
        stop = self._size if count < 0 else min(self._place + count, self._size)
        starts, self._place = range(self._place, stop, _PIECE_BYTES), max(stop, self._place)
        return b"".join(self._ask(self._read, at, min(_PIECE_BYTES, stop - at)) for at in starts)

    def close(self) -> None:
        if not self.closed and not sys.is_finalizing():  # By then no thread would take the request.
            self.closed = True
            self._ask(self._close)


class _Writer(io.RawIOBase):
    def __init__(self, handler: Handler, stream: Any) -> None:
        self._ask, self._stream = handler.ask, stream

    def writable(self) -> bool:
        return True

    def write(self, content: Any) -> int:
        piece = bytes(content[:_PIECE_BYTES])
        self._ask(self._stream.write, piece)
        return len(piece)

    def close(self) -> None:
        if not self.closed:
            super().close()
            self._ask(self._stream.close)
