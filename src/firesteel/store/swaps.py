"""Putting a finished draft in a folder's place, in steps between which a writer may die.

With folders, the old one is renamed aside and the draft renamed in. An object store renames nothing, so
one small object names the draft as the true content, until all of the draft has been copied into place.
"""

from contextlib import suppress

from firesteel.store.filesystems.faults import is_denial
from firesteel.store.location import Location
from firesteel.store.turns import Writer

_COPIERS = 8
_LAST = ("metadata", "_SUCCESS")  # A reader that does not know of drafts finds no model without these.


def _aside(target: Location) -> Location:
    return target.parent / f".{target.name}.replaced"


def _pointer(target: Location) -> Location:
    return target.parent / f".{target.name}.pending"


def _pointed_name(target: Location, tries: int = 3) -> str:
    """If the pointer goes between the opening and the reading, S3's client reports a failure of its own."""
    with _pointer(target).open() as file:
        try:
            return file.read().decode(errors="replace")
        except OSError:
            if tries == 1:
                raise
    return _pointed_name(target, tries - 1)


def stand_in(target: Location) -> Location | None:
    """The folder that holds the true content, if a swap is under way or was cut short."""
    if not target.name or not target.parent.path:
        return None
    if target.has_folders:
        return _aside(target) if not target.exists() and _aside(target).exists() else None
    with target.reaching("reach"):
        try:
            name = _pointed_name(target)
        except OSError as error:
            # A reader may have access to just this prefix.
            if isinstance(error, FileNotFoundError) or is_denial(error):
                return None
            raise
    return target.parent / name if name.startswith(f".{target.name}.") and "/" not in name else None


def swap(writer: Writer) -> None:
    target = writer.target
    if not target.has_folders:
        _pointer(target).write_bytes(writer.draft.name.encode())
        return _copy_in(writer.draft, writer)
    try:
        if target.exists():
            target.move(_aside(target))
        writer.draft.move(target)
    finally:
        with suppress(OSError):
            mend(writer)


def mend(writer: Writer) -> None:
    """In a turn. Ends a swap that was cut short."""
    target = writer.target
    if not target.has_folders:
        if draft := stand_in(target):
            _copy_in(draft, writer)
    elif (old := _aside(target)).exists():
        writer.bin.delete()
        old.move(writer.bin if target.exists() else target)  # Half deleted, it must not have this name.


def _copy_in(draft: Location, writer: Writer) -> None:
    from concurrent.futures import ThreadPoolExecutor

    target = writer.target
    files = {file.below(draft) or "": file for file in draft.inside(deep=True) if file.is_file()}
    last = {name for name in files if name.partition("/")[0] in _LAST}
    writer.check_turn()
    if files:  # If someone deleted the draft, what is in place is all that is left.
        for each in (*(target / name for name in _LAST), target):
            each.delete()
    with ThreadPoolExecutor(_COPIERS) as threads:
        for names in (files.keys() - last, last):
            list(threads.map(lambda name: files[name].copy(target / name), names))
            writer.check_turn()
    _pointer(target).delete()
