"""Save modes. Files are written beside their folder, and reach it only when all are complete."""

import os
import re
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from functools import partial

from firesteel.core.errors import shown
from firesteel.sql.formats.files import UnreadableFile
from firesteel.sql.formats.finding import data_among
from firesteel.sql.formats.partitions import TEXT_COLUMNS, partition_of
from firesteel.store.atomic import swapping
from firesteel.store.location import Location
from firesteel.store.swaps import swap
from firesteel.store.turns import Writer

# What writers of tables leave in a folder, and what tools drop into any folder.
_OF_A_TABLE = re.compile(
    r"part-.*|\..*\.crc|_SUCCESS|_temporary|_(common_)?metadata|_(started|committed)_.*"
    rf"|{re.escape(TEXT_COLUMNS)}|\.(DS_Store|gitkeep|gitignore|ipynb_checkpoints)"
)


def staged(target: Location, mode: str, keys: Sequence[str]) -> AbstractContextManager[Location]:
    """Yields an empty folder. The mode `dynamic` overwrites only the partitions that are written."""
    commit = {"append": _move_in, "dynamic": _swap_partitions}.get(mode, swap)
    return swapping(target, partial(_check, mode=mode, keys=keys), commit)


def next_part(target: Location) -> int:
    """Files are read in the order of their names, so appended rows come last."""
    numbers = (re.match(r"part-(\d+)", part.name) for part in _parts(target))
    return 1 + max((int(number[1]) for number in numbers if number), default=-1)


def _parts(folder: Location) -> list[Location]:
    inside = data_among(folder.inside()) if folder.is_dir() else []
    return [part for path in inside for part in (_parts(path) if path.is_dir() else [path])]


def _check(target: Location, mode: str, keys: Sequence[str]) -> None:
    if not target.exists():
        return
    if mode in ("append", "dynamic"):
        _check_layout(target, keys)
    elif mode != "overwrite":
        raise UnreadableFile(f"{target} already exists. Choose mode('overwrite') or mode('append').")
    if mode != "append" and target.is_dir() and (foreign := _foreign(target)):
        raise UnreadableFile(
            f"{target} holds {shown(foreign.name)}, which is no part of a table and would be deleted. "
            "Write to a folder of its own, or delete that yourself."
        )


def _foreign(folder: Location) -> Location | None:
    for path in folder.inside():
        if path.is_dir() and "=" in path.name:
            if found := _foreign(path):
                return found
        elif not _OF_A_TABLE.fullmatch(path.name):
            return path
    return None


def _check_layout(target: Location, keys: Sequence[str]) -> None:
    if target.is_file():
        raise UnreadableFile(f"{target} is one file, and rows can be added only to a folder.")
    for part in _parts(target)[:1]:
        had = [name for name, _ in partition_of(part, target)]
        if [name.lower() for name in had] != [key.lower() for key in keys]:
            raise UnreadableFile(
                f"{target} is partitioned by {shown(had)}, not {shown(list(keys))}. Use the same partitionBy."
            )


def _place(file: Location, old: Location, new: Location) -> Location:
    (place := new / (file.below(old) or "")).parent.mkdir()
    return place


def _swap_partitions(writer: Writer) -> None:
    written = {part.parent.below(writer.draft) for part in _parts(writer.draft)}
    for part in _parts(writer.target):
        if part.parent.below(writer.target) not in written:
            place = _place(part, writer.target, writer.draft)
            if part.is_local:
                os.link(part.path, place.path)
            else:
                part.copy(place)
    swap(writer)


def _move_in(writer: Writer) -> None:
    """No part is replaced, so several writers may append at once."""
    moved, draft = [], writer.draft
    markers = [each for each in draft.inside() if each.name[0] == "_" and each.is_file()]
    try:
        for file in [*_parts(draft), *markers]:
            moved.append(place := _place(file, draft, writer.target))
            file.move(place)
    except BaseException:
        for place in (place for place in moved if place.name.startswith("part-")):
            with suppress(OSError):
                place.delete()
        raise
