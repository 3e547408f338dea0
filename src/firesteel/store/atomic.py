"""Replacing a model, a table or a file so that a failure at any moment leaves the old one or the new one."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from firesteel.core.errors import FiresteelError, StorageError
from firesteel.core.scratch import owned_name, sweep
from firesteel.store.filesystems.faults import Fault, explained
from firesteel.store.folder import Folder
from firesteel.store.location import Location, Where
from firesteel.store.paths import qualified
from firesteel.store.swaps import mend, stand_in, swap
from firesteel.store.turns import Writer

T = TypeVar("T")

_READS = 8


def surviving(path: Where) -> Folder | None:
    """What is at this path. While a save replaces it, or if one was killed then, it has another name."""
    folder = Folder(path)
    if other := stand_in(folder.real()):
        return Folder(other)
    return folder if folder.exists() else None


def current(path: str | os.PathLike[str]) -> Folder:
    """The model at this path."""
    asked = Folder(qualified(path))
    for _ in range(3):  # Between two looks, a save may move it from one of its names to the other.
        if folder := surviving(asked):
            return folder
    raise StorageError(f"there is no model at {asked}. Check the path.")


def loaded(path: str | os.PathLike[str], read: Callable[[Folder], T]) -> T:
    """Reads a model, and does so again if a save replaced it meanwhile, so that two are never mixed."""
    after = _version(folder := current(path))
    for _ in range(_READS):
        before = after
        try:
            model = read(folder)
        except StorageError:
            if (after := _version(folder := current(path))) == before:
                raise
        else:
            if (after := _version(folder := current(path))) == before:
                return model
    raise StorageError(f"{folder} was replaced {_READS} times while it was read. Load it again.")


def _version(folder: Folder) -> object:
    """The metadata alone may repeat, where SOURCE_DATE_EPOCH fixes its timestamp."""
    with suppress(StorageError):
        files = [each.version() for each in (folder / "metadata").inside()]
        return folder, files, folder.read_metadata(mllib=True)
    return folder


def replacing(path: str | os.PathLike[str], *, overwrite: bool) -> AbstractContextManager[Folder]:
    """Yields an empty folder for a model, which takes the path's place if the block succeeds."""
    path = qualified(path) if os.fspath(path) else path
    return swapping(path, lambda target: _check_replaceable(target, Location(path), overwrite))


@contextmanager
def swapping(
    path: Where, check: Callable[[Folder], None], commit: Callable[[Writer], None] = swap
) -> Iterator[Folder]:
    """`check` raises if what is at the path must stay. It runs before the block, and again after it.

    No other writer is at work from the second check to the end of `commit`, which puts the draft in place.
    """
    if not str(path):
        raise StorageError("the path is empty. Name the folder to save to.")
    asked = Folder(path)
    writer = Writer(target := asked.real())
    if not target.name or not target.parent.path:
        raise StorageError(f"{asked} is the top of its file system. Name a folder inside it.")
    fate = "Whatever was there is unchanged."
    try:
        if not target.parent.exists():
            target.parent.mkdir()
        with writer.turn():
            mend(writer)
            check(target)
            writer.begin()
        try:
            yield Folder(writer.draft)
            with writer.turn():
                writer.check_draft()
                mend(writer)
                check(target)  # Another process may have saved there meanwhile.
                fate = fate if target.has_folders else "It holds what it held, or all that is new."
                commit(writer)
        finally:
            with suppress(OSError):
                if stand_in(target) != writer.draft:
                    writer.end()
    except OSError as error:
        if isinstance(error, FiresteelError) and not isinstance(error, Fault):
            raise
        raise StorageError(f"cannot save to {asked}: {explained(error)} {fate}") from None


@contextmanager
def replacing_file(path: Where) -> Iterator[Location]:
    """Yields a file of the same name to write, which takes the path's place if the block succeeds."""

    def check(target: Folder) -> None:
        if target.is_dir():
            raise StorageError(f"{target} is a folder. Name a file.")

    name = Location(path).name
    with swapping(path, check, lambda writer: (writer.draft / name).move(writer.target)) as draft:
        yield draft / name


@contextmanager
def drafting(target: Path) -> Iterator[Path]:
    """Yields a local path to write, which then takes the file's place, so that no one meets half a file."""
    sweep(target.parent, prefix := f".{target.name}.")
    draft = target.with_name(prefix + owned_name())
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        draft.replace(target)
    finally:
        with suppress(OSError):
            draft.unlink()


def _check_replaceable(target: Folder, path: object, overwrite: bool) -> None:
    if not target.is_file() and not target.children():
        return
    if not overwrite:
        raise StorageError(f"{path} already exists. To replace it, use write().overwrite().save(path).")
    metadata = target / "metadata"
    # An Iceberg table has a folder of that name too.
    if not metadata.is_dir() or not all(name.startswith(("part-", "_", ".")) for name in metadata.names()):
        raise StorageError(
            f"{path} is not a saved model, and overwriting would delete what it holds. "
            "Choose another path, or delete it yourself."
        )
