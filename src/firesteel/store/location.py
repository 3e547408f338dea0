"""A file or folder on any file system."""

import os
import posixpath
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, Self

import pyarrow as pa

from firesteel.core.errors import FiresteelError
from firesteel.core.scratch import scratch_folder
from firesteel.store.filesystems import resolved
from firesteel.store.filesystems.faults import Fault, explained

_LARGEST_COPY = 1 << 30  # A store copies within one request, which has limits of size and time.


class Location:
    """`files` is a `pyarrow.fs.FileSystem`, and `path` the name there. `uri` holds no credential.

    `settings` are Hadoop's, such as `fs.s3a.endpoint`, and outrank those of the session.
    """

    def __init__(self, path: "Where", settings: Mapping[str, str] | None = None) -> None:
        if isinstance(path, Location):
            vars(self).update(vars(path))
            return
        self.uri, self.files, self.path = resolved(os.fspath(path), settings or {})
        self._listed: Any = None

    def _at(self, uri: str, path: str, listed: Any = None) -> Self:
        other = type(self)(self)
        other.uri, other.path, other._listed = uri, path, listed
        return other

    def __truediv__(self, name: str) -> Self:
        return self._at(f"{self.uri.rstrip('/')}/{name}", f"{self.path.rstrip('/')}/{name}") if name else self

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the client, which holds keys."""
        return type(self), (self._identity,)

    def __str__(self) -> str:
        return self.uri

    def __repr__(self) -> str:
        return repr(self.uri)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Location) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @property
    def _identity(self) -> str:
        return self.path if self.is_local else self.uri

    @property
    def is_local(self) -> bool:
        return self.files.type_name == "local"

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def parent(self) -> Self:
        path = posixpath.dirname(self.path)
        return self._at(path if self.is_local else self.uri.rpartition("/")[0], path)

    def below(self, folder: "Location") -> str | None:
        """The way down from that folder, or None if this is not inside it."""
        own, top = f"{self._identity}/", f"{folder._identity.rstrip('/')}/"
        return own[len(top) : -1] if own.startswith(top) else None

    def real(self) -> Self:
        """With links followed, and no relative part."""
        return self._at(path := os.path.realpath(self.path), path) if self.is_local else self

    @contextmanager
    def reaching(self, verb: str = "read") -> Iterator[None]:
        """Makes a fault of the file system a StorageError with this path, the cause and the fix."""
        try:
            yield
        except FiresteelError:
            raise
        except OSError as error:
            raise Fault(f"cannot {verb} {self}: {(reason := explained(error))}", reason) from None

    def info(self) -> Any:
        """A fresh `pyarrow.fs.FileInfo`."""
        with self.reaching("reach"):
            return self.files.get_file_info(self.path)

    def known(self) -> Any:
        """The same as the listing that found this had it, which saves a request."""
        return self._listed or self.info()

    def pinned(self) -> Self:
        """The same, but `known` makes no further request."""
        return self._at(self.uri, self.path, self.known())

    def version(self) -> tuple[int | None, int | None]:
        """Of the file as it is known."""
        known = self.known()
        return known.size, known.mtime_ns

    def has_changed(self) -> bool:
        """Since it was listed or pinned. An object store lists finer times than it gives for one object."""
        (size, moment), now = self.version(), self.info()
        slack = 1 if self.has_folders else 10**9
        return now.size != size or abs((now.mtime_ns or 0) - (moment or 0)) >= slack

    def exists(self) -> bool:
        return self.info().type.name != "NotFound"

    def is_file(self) -> bool:
        return self.known().is_file

    def is_dir(self) -> bool:
        return self.known().type.name == "Directory"

    def children(self, *, deep: bool = False) -> list[Any]:
        """The `FileInfo` of what a folder holds, in the order of the names."""
        from pyarrow import fs

        with self.reaching("list"):
            found = self.files.get_file_info(fs.FileSelector(self.path, allow_not_found=True, recursive=deep))
        return sorted(found, key=lambda info: info.path)

    def inside(self, *, deep: bool = False) -> list[Self]:
        """The same as locations."""
        start, uri = len(self.path.rstrip("/")), self.uri.rstrip("/")
        return [self._at(uri + each.path[start:], each.path, each) for each in self.children(deep=deep)]

    def names(self) -> list[str]:
        """The same as names, which a local folder gives far sooner."""
        with self.reaching("list"):
            return os.listdir(self.path) if self.is_local else [each.base_name for each in self.children()]

    def open(self) -> pa.NativeFile:
        """For reading at any place."""
        return self.files.open_input_file(self.path)

    def stream(self) -> pa.NativeFile:
        """For reading from the start. The name says whether it is compressed."""
        return self.files.open_input_stream(self.path)

    def create(self, compression: str | None = None) -> pa.NativeFile:
        """For writing, in a folder that exists. It replaces a file."""
        return self.files.open_output_stream(self.path, compression=compression)

    def read_bytes(self) -> bytes:
        with self.reaching(), self.open() as file:
            return file.read()

    def read_buffer(self) -> pa.Buffer:
        """In Arrow's own memory, which its threads can free without Python."""
        with self.reaching(), self.open() as file:
            if self.is_local:
                return file.read_buffer()
            sink = pa.BufferOutputStream()
            shutil.copyfileobj(file, sink, 1 << 23)
            return sink.getvalue()

    @contextmanager
    def on_disk(self) -> Iterator[str]:
        """The path of this file, or of a temporary copy of it."""
        if self.is_local:
            yield self.path
            return
        with scratch_folder() as folder, open(f"{folder}/copy", "wb") as local:
            with self.reaching(), self.open() as file:
                shutil.copyfileobj(file, local, 1 << 23)
            local.flush()
            yield local.name

    def write_bytes(self, content: bytes | pa.Buffer) -> None:
        with self.reaching("write"), self.create() as file:
            file.write(content)

    @property
    def has_folders(self) -> bool:
        """Whether a folder is a thing that can be renamed at a stroke. In an object store it is a prefix."""
        return self.is_local or self.uri.partition(":")[0] in ("hdfs", "viewfs", "webhdfs", "swebhdfs", "ofs")

    def mkdir(self) -> None:
        """With its parents."""
        if self.has_folders:
            with self.reaching("make"):
                self.files.create_dir(self.path)

    def move(self, target: "Location") -> None:
        """It may replace a file, and never goes inside an existing folder."""
        if not self.has_folders:
            self.copy(target)
            return self.delete()
        with target.reaching("write"):
            self.files.move(self.path, target.path)

    def move_if_new(self, target: "Location") -> bool:
        """Of a file, where `has_folders`. Of several movers to one name, just one succeeds."""
        with target.reaching("write"):
            try:
                if self.is_local:
                    os.link(self.path, target.path)
                    os.unlink(self.path)
                else:
                    self.files.handler.move(self.path, target.path, replace=False)
            except TimeoutError:
                raise
            except OSError:
                if target.exists() and self.exists():
                    return False
                raise
        return True

    def copy(self, target: "Location") -> None:
        """Of a file. Where it can, the file system does it without sending the bytes here."""
        with target.reaching("write"):
            if self.files.type_name == "py::hadoop" or self.known().size < _LARGEST_COPY:
                self.files.copy_file(self.path, target.path)
            else:
                with self.open() as source, target.create() as sink:
                    shutil.copyfileobj(source, sink, 1 << 23)

    def delete(self) -> None:
        """A file, or a folder with all that it holds. It need not exist."""
        with self.reaching("delete"), suppress(FileNotFoundError):
            if (info := self.info()).type.name != "NotFound":
                (self.files.delete_file if info.is_file else self.files.delete_dir)(self.path)


Where = str | os.PathLike[str] | Location
