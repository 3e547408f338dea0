"""HDFS with no JVM, through the hdfs-native package."""

import posixpath
import re
from collections.abc import Callable, Mapping
from typing import Any

from pyarrow import fs

from firesteel.core.errors import StorageError, shown
from firesteel.store.filesystems.handler import Handler, file_info

_UMASK = "fs.permissions.umask-mode"


class NativeHdfs(Handler):
    def __init__(self, root: str, settings: Mapping[str, str], seconds: float) -> None:
        super().__init__(seconds)
        try:
            import hdfs_native
        except ImportError:
            raise StorageError(f'{root} needs the hdfs-native package. Run pip install ".[hdfs]".') from None
        self._options, self._allowed = hdfs_native.WriteOptions, _allowed(settings.get(_UMASK, "022"))
        # So that its 15 tries end within the time limit, and the true cause is shown.
        pauses = {"dfs.client.failover.sleep.max.millis": str(int(seconds * 1000 / 30))}
        self._client = self.ask(hdfs_native.Client, root, {**pauses, **settings})

    def _status(self, path: str) -> fs.FileInfo:
        return _info(path, self._client.get_file_info(path))

    def _list(self, path: str) -> list[fs.FileInfo]:
        return [_info(posixpath.normpath(each.path), each) for each in self._client.list_status(path)]

    def _make(self, path: str) -> None:
        self._client.mkdirs(path, self._allowed, create_parent=True)

    def _rename(self, source: str, target: str, replace: bool) -> None:
        self._client.rename(source, target, overwrite=replace)  # It refuses a folder that holds anything.

    def _delete(self, path: str, recursive: bool) -> None:
        self._client.delete(path, recursive)

    def _open(self, path: str) -> tuple[int, Callable[[int, int], bytes], Callable[[], None]]:
        file = self._client.read(path)
        return len(file), file.read_range, file.close

    def _create(self, path: str) -> Any:
        # Unlike its wrapper, the inner writer makes no request when it is collected.
        options = self._options(permission=self._allowed & 0o666, overwrite=True)
        return self._client.inner.create(path, options)

    def _fault(self, error: Exception) -> OSError:
        """The message is a Rust value, which may hold the name node's class of exception and its stack."""
        text = str(error)
        if remote := re.match(r'\w*RPCError\("[\w.]*?([\w$]+)", "(.*?)(\\n|"\)$)', text):
            text = f"{remote[1]}: {remote[2]}".replace('\\"', '"')
        elif security := re.match(r'GSSAPIError\(.*, "(.*)"\)$', text):
            text = f"Kerberos failed: {security[1]}"
        return OSError(text)


def _info(path: str, status: Any) -> fs.FileInfo:
    return file_info(path, status.isdir, status.length, status.modification_time)


def _allowed(umask: str) -> int:
    """In HDFS the client applies the mask. It is octal, or spelled as u=rwx,g=rx,o=."""
    if re.fullmatch(r"[0-7]{1,4}", umask):
        return 0o777 & ~int(umask, 8)
    if not (spelled := re.fullmatch(r"u=([rwx]*),g=([rwx]*),o=([rwx]*)", umask)):
        raise StorageError(f"{_UMASK} is {shown(umask)}. Pass an octal number, such as 027.")
    return int("".join("01"[right in rights] for rights in spelled.groups() for right in "rwx"), 2)
