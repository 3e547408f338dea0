"""Locks that a forked process can use, though a thread that it lacks held them."""

import os
from typing import Any, TypeVar

L = TypeVar("L", bound=Any)


def freed_by_fork(lock: L) -> L:
    """For a lock that lasts as long as the process."""
    os.register_at_fork(after_in_child=lock._at_fork_reinit)
    return lock
