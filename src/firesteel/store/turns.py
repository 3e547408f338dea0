"""Writers of one path take turns, and clear up after those that died.

Each leaves files beside the path, named `.<name>.<writer>.<kind>`. This needs no more of a file system than
that a listing shows what was written before it.
"""

import os
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from firesteel.core.errors import StorageError
from firesteel.core.scratch import is_orphan, owned_name
from firesteel.store.location import Location

# In seconds. A dead writer of this machine is known at once, and one of another by the age of its files.
_LOCK_LIFE, _DRAFT_LIFE, _LONGEST_WAIT = 60, 24 * 3600, 600


class Writer:
    """`draft` is its folder of new files, and `bin` a name for what it is about to delete."""

    def __init__(self, target: Location) -> None:
        self.target = target
        self._id = owned_name()
        self.draft, self.bin, self._lock, self._claim = (
            self._file(self._id, kind) for kind in ("new", "old", "lock", "claim")
        )

    def _file(self, writer: str, kind: str) -> Location:
        return self.target.parent / f".{self.target.name}.{writer}.{kind}"

    def _others(self, kinds: str) -> set[str]:
        pattern = re.compile(rf"\.{re.escape(self.target.name)}\.(\w{{8}}-\d{{1,9}}-\w{{8}})\.(?:{kinds})")
        return {found[1] for found in map(pattern.fullmatch, self.target.parent.names()) if found} - {
            self._id
        }

    def _is_gone(self, writer: str, kind: str, life: float) -> bool:
        """Both times are the file system's, so the writers' clocks need not agree."""
        if is_orphan(writer):
            return True
        then, now = self._file(writer, kind).info().mtime_ns, self._lock.info().mtime_ns
        if then is None:  # A lock that has just gone may be back at once.
            return kind != "lock"
        return (now or then) - then > life * 1e9

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Of two writers that each leave a lock and then look, at least one sees the other."""
        stop, deadline = threading.Event(), time.monotonic() + _LONGEST_WAIT
        renewer = threading.Thread(target=self._renew, args=[stop], daemon=True)
        try:
            pause = 0.01
            while not self._try_lock():
                if time.monotonic() > deadline:
                    raise StorageError(f"other writers kept {self.target} for 10 minutes. Try again later.")
                time.sleep((pause := min(2 * pause, 2)) * os.urandom(1)[0] / 255)
            renewer.start()  # No sooner: HDFS refuses two writes of one file at once.
            yield
        finally:
            stop.set()
            if renewer.is_alive():
                renewer.join()
            with suppress(OSError):
                self._lock.delete()

    def _try_lock(self) -> bool:
        self._lock.write_bytes(b"")
        for other in self._others("lock"):
            if not self._is_gone(other, "lock", _LOCK_LIFE):
                self._lock.delete()
                return False
            with suppress(OSError):  # It may be another user's.
                self._file(other, "lock").delete()
        return True

    def _renew(self, stop: threading.Event) -> None:
        while not stop.wait(_LOCK_LIFE / 6):
            with suppress(OSError):
                if self._lock.exists():
                    self._lock.write_bytes(b"")

    def begin(self) -> None:
        """In a turn. A draft without a claim is rubbish, so a slow writer can tell that its own was swept."""
        for other in self._others("new|old|claim"):
            if self._is_gone(other, "claim", _DRAFT_LIFE):
                with suppress(OSError):  # It may be another user's.
                    for kind in ("claim", "new", "old"):
                        self._file(other, kind).delete()
        self._claim.write_bytes(b"")
        self.draft.mkdir()

    def check_draft(self) -> None:
        self._check(self._claim)

    def check_turn(self) -> None:
        self._check(self._lock)

    def _check(self, own: Location) -> None:
        if not own.exists():
            raise StorageError(f"another writer of {self.target} took this one for dead. Save again.")

    def end(self) -> None:
        for each in (self.draft, self.bin, self._claim):
            each.delete()
