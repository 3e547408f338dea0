"""Temporary files that are named after their process, so that a later one can clear up after a kill."""

import os
import re
import shutil
import tempfile
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

_PREFIX = "firesteel-"


def _machine() -> str:
    """Where a process's id has its meaning."""
    space = os.stat(ids).st_ino if os.path.exists(ids := "/proc/self/ns/pid") else 0
    return f"{zlib.crc32(f'{os.uname().nodename} {space}'.encode()):08x}"


def owned_name() -> str:
    """A new name, which tells the machine and the process."""
    return f"{_machine()}-{os.getpid()}-{os.urandom(4).hex()}"


def is_orphan(name: str) -> bool:
    """Whether it begins with an `owned_name` of a process that ran on this machine and has ended."""
    import psutil

    found = re.match(r"(\w{8})-(\d{1,9})-\w{8}", name)
    return found is not None and found[1] == _machine() and not psutil.pid_exists(int(found[2]))


def sweep(folder: Path, prefix: str) -> None:
    """Deletes the files and folders that are named by the prefix and an orphan's name."""
    with suppress(OSError):
        for name in os.listdir(folder):
            if name.startswith(prefix) and is_orphan(name.removeprefix(prefix)):
                shutil.rmtree(folder / name, ignore_errors=True)
                with suppress(OSError):  # It was a folder, or is another user's.
                    (folder / name).unlink()


@cache
def _swept(folder: str) -> str:
    sweep(Path(folder), _PREFIX)
    return folder


def scratch_path() -> Path:
    """A free name in the temporary folder. A process's first call sweeps that."""
    return Path(_swept(tempfile.gettempdir()), _PREFIX + owned_name())


def scratch_folder() -> tempfile.TemporaryDirectory[str]:
    path = scratch_path()
    return tempfile.TemporaryDirectory(prefix=path.name, dir=path.parent)
