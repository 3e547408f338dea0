"""The scores that a search has so far, in memory and perhaps in a folder."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from firesteel.core.errors import StorageError
from firesteel.store.filesystems.faults import explained
from firesteel.store.folder import Folder


class Trial(NamedTuple):
    point: int
    split: int
    training: float  # the share of the split's rows
    validation: float


class Score(NamedTuple):
    value: float
    seconds: float


class Ledger:
    """Each file is named by the hash of its content, so a torn one is ignored, and none is ever replaced."""

    def __init__(self, folder: Folder | None) -> None:
        self.folder = folder
        self.scores: dict[Trial, Score] = {}
        if folder is None:
            return
        with self._using():
            folder.mkdir()
            _write(folder, [])  # so that a folder that cannot be written is found before any fit
            for file in (each for each in folder.inside() if each.is_file()):
                if file.name == _name(content := file.read_bytes()):
                    self.scores |= {Trial(*trial): Score(*score) for trial, score in json.loads(content)}

    def missing(self, points: Iterable[int], split: int, training: float, validation: float) -> list[int]:
        return [point for point in points if (point, split, training, validation) not in self.scores]

    def add(self, scores: Mapping[Trial, Score]) -> None:
        self.scores.update(scores)
        if self.folder is not None:
            with self._using():
                _write(self.folder, list(scores.items()))

    @contextmanager
    def _using(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StorageError(
                f"cannot keep scores in {self.folder}: {explained(error)} "
                "Set checkpointDir to a folder you can write."
            ) from None


def _name(content: bytes) -> str:
    return f"{hashlib.blake2b(content, digest_size=16).hexdigest()}.json"


def _write(folder: Folder, scores: list[tuple[Trial, Score]]) -> None:
    content = json.dumps(scores).encode()
    (folder / _name(content)).write_bytes(content)
