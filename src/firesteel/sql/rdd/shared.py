"""What a script shares with its functions: values, counters and files."""

import os
import shutil
import threading
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Generic, Self, TypeVar

from firesteel.core.errors import IllegalArgumentException
from firesteel.core.scratch import scratch_folder
from firesteel.sql.copies import Frozen
from firesteel.sql.formats.files import UnreadableFile
from firesteel.sql.refusals import Unsupported
from firesteel.store.location import Location
from firesteel.store.paths import is_remote

T = TypeVar("T")

__all__ = ["Accumulator", "AccumulatorParam", "Broadcast", "SparkFiles"]


class Broadcast(Generic[T]):
    """A value as it was when it was broadcast."""

    def __init__(self, value: T) -> None:
        self.value: T = Frozen(value).copy()

    def unpersist(self, blocking: bool = False) -> None:
        """Has no effect, since there are no executors to hold copies."""

    destroy = unpersist


class AccumulatorParam(Generic[T]):
    """How an accumulator's values add up."""

    def zero(self, value: T) -> T:
        raise NotImplementedError

    def addInPlace(self, value1: Any, value2: Any) -> T:
        return value1 + value2


class Accumulator(Generic[T]):
    def __init__(self, value: T, accum_param: AccumulatorParam[T] | None = None) -> None:
        self.value, self.accum_param = value, accum_param or AccumulatorParam()
        self._lock = threading.Lock()

    def add(self, term: T) -> None:
        with self._lock:
            self.value = self.accum_param.addInPlace(self.value, term)

    def __iadd__(self, term: T) -> Self:
        self.add(term)
        return self

    def __str__(self) -> str:
        return str(self.value)

    def __repr__(self) -> str:
        return f"Accumulator<value={self.value}>"


@cache
def _folder() -> TemporaryDirectory[str]:
    return scratch_folder()


class SparkFiles:
    """Where `addFile` puts its copies, until the process ends."""

    @staticmethod
    def getRootDirectory() -> str:
        return _folder().name

    @classmethod
    def get(cls, filename: str) -> str:
        return os.path.join(cls.getRootDirectory(), filename)


def add_file(path: str, recursive: bool) -> Path:
    if is_remote(os.fspath(path)):
        raise Unsupported("adding a file that is not on this machine's disk")
    given = Path(Location(path).path)
    if given.is_dir() and not recursive:
        raise IllegalArgumentException(f"{given} is a folder. Pass recursive=True.")
    if not given.exists():
        raise UnreadableFile(f"there is no file {given} to add. Check the path.")
    copy = Path(SparkFiles.get(given.name))
    if given.is_dir():
        shutil.copytree(given, copy, dirs_exist_ok=True)
    elif given != copy:
        shutil.copyfile(given, copy)
    return copy
