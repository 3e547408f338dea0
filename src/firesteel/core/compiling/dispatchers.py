"""Numba's dispatcher for a kernel, with a compiler that neither Ctrl-C nor a fork catches half way."""

import os
from functools import partial
from typing import Any

import numba
from numba.core.compiler_lock import global_compiler_lock

from firesteel.core.compiling.cache import KernelCache
from firesteel.core.threads import interruptibly

os.register_at_fork(
    before=global_compiler_lock._lock.acquire,
    after_in_parent=global_compiler_lock._lock.release,
    after_in_child=global_compiler_lock._lock.release,
)


def dispatcher_of(kernel: Any) -> Any:
    dispatcher = numba.njit(**kernel.targetoptions)(kernel.py_func)
    if not numba.config.DISABLE_JIT:
        dispatcher._cache = KernelCache(kernel)
        dispatcher.compile = partial(_compile, dispatcher.overloads, dispatcher.compile)
    return dispatcher


def _compile(compiled: Any, compile: Any, signature: Any) -> Any:
    """LLVM is deaf for seconds, and its callbacks would swallow a KeyboardInterrupt."""
    if signature in compiled or global_compiler_lock.is_locked():  # A callee is compiled within its caller.
        return compile(signature)
    return interruptibly(compile, signature)
