"""Compiled kernels on disk: one file for each signature, which is used only if it is whole and current.

Numba's own cache numbers a kernel's files in an index. Two processes may give one number to two signatures,
and then each runs the other's code. It also fails on a damaged file or a full disk.
"""

import hashlib
import os
import pickle
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core import config, serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.misc.appdirs import user_cache_dir

from firesteel.core.compiling.stamps import stamp
from firesteel.core.remembered import remembered

_SEAL_BYTES = 32


class KernelCache(NullCache):
    def __init__(self, kernel: Any) -> None:
        self._kernel, self._source = kernel, Path(kernel.py_func.__code__.co_filename).absolute()

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        for path in self._paths(sig, target_context):
            try:
                content = path.read_bytes()
            except OSError:
                continue
            if content[:_SEAL_BYTES] == self._seal(path, code := content[_SEAL_BYTES:]):
                with suppress(ImportError, AttributeError):  # An argument's class has moved.
                    return CompileResult._rebuild(target_context, *pickle.loads(code))
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # It holds addresses of this process.
            return
        code = serialize.dumps(cres._reduce())
        for path in self._paths(sig, cres.target_context):
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.unlink(missing_ok=True)
                with suppress(FileExistsError), path.open("xb") as file:  # Of two writers, one wins.
                    file.write(self._seal(path, code) + code)
                return

    @remembered
    def _stamp(self) -> bytes:
        return stamp(self._kernel)

    def _seal(self, path: Path, code: bytes) -> bytes:
        return hashlib.sha256(self._stamp + os.fsencode(path.name) + code).digest()

    def _paths(self, sig: Any, context: Any) -> list[Path]:
        target = sys.implementation.cache_tag, context.codegen().magic_tuple(), config.BOUNDSCHECK
        key = _short_hash((target, list(map(_spelled, sig))))
        name = f"{self._source.stem}.{self._kernel.__name__}-{key}.nbc"
        return [folder / name for folder in _folders(self._source.parent)]


def _folders(source: Path) -> list[Path]:
    """All are read, and the first that can be is written."""
    own, beside = f"{source.name}-{_short_hash(str(source))}", source / "__pycache__"
    if config.CACHE_DIR:
        return [Path(config.CACHE_DIR, own)]
    if "CONTAINER_ID" in os.environ and (disks := os.environ.get("LOCAL_DIRS")):  # YARN gives no home.
        return [Path(disks.split(",")[0], "firesteel-kernels", own), beside]
    users = Path(user_cache_dir("numba", False), own)
    return [beside, users] if users.is_absolute() else [beside]


def _spelled(kind: Any) -> Any:
    """The name of a named tuple's type lacks its module and its fields."""
    if made_by := getattr(kind, "instance_class", None):
        return str(kind), made_by.__module__, kind.fields, list(map(_spelled, kind.types))
    return str(kind), list(map(_spelled, getattr(kind, "types", ())))


def _short_hash(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:24]
