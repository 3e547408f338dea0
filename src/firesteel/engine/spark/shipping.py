"""Sending our functions to executors."""

import hashlib
import threading
import weakref
from collections.abc import Callable
from pickle import PickleBuffer
from typing import Any

import cloudpickle

import firesteel
from firesteel.core.forks import freed_by_fork
from firesteel.engine.spark.jobs import context_of

_LARGE_BYTES = 1 << 20

_sent: dict[int, tuple[Any, Any]] = {}  # by the id of a live array: what it held, and its broadcast
_sending = freed_by_fork(threading.Lock())


def shipped(session: Any, function: Callable[..., Any]) -> Callable[..., Any]:
    """A stand-in that needs no Firesteel to arrive, and so can say when the executor lacks the right one."""
    context, broadcasts = context_of(session), []

    def stays_inside(buffer: PickleBuffer) -> bool:
        if not context or buffer.raw().nbytes < _LARGE_BYTES:
            return True
        broadcasts.append(_broadcast(context, buffer))
        return False

    payload, version = cloudpickle.dumps(function, 5, stays_inside), firesteel.__version__
    loaded: list[Callable[..., Any]] = []

    def on_executor(*arguments):  # type: ignore[no-untyped-def]  # PySpark would act on annotations.
        if not loaded:
            import importlib.util
            import pickle
            import sys
            import zipimport

            # Before each task, PySpark has every importer of a zip file read it again: about 0.1 s.
            for path, importer in list(sys.path_importer_cache.items()):
                if isinstance(importer, zipimport.zipimporter):
                    del sys.path_importer_cache[path]
            found = importlib.util.find_spec("firesteel") and importlib.import_module("firesteel").__version__
            if found != version:
                raise ImportError(
                    f"the driver has Firesteel {version}, but an executor has {found or 'none'}. "
                    "Start the job with `firesteel submit`, or call firesteel.install()."
                )
            loaded.append(pickle.loads(payload, buffers=[each.value for each in broadcasts]))
        return loaded[0](*arguments)

    return on_executor


def _broadcast(context: Any, buffer: PickleBuffer) -> Any:
    """A large array travels once for all the jobs and columns that use it, and a worker holds one copy."""
    array = memoryview(buffer).obj
    state = context, hashlib.sha256(buffer.raw()).digest()
    with _sending:
        if id(array) not in _sent:
            weakref.finalize(array, _sent.pop, id(array), None)
        elif _sent[id(array)][0] == state:
            return _sent[id(array)][1]
        _sent[id(array)] = state, context.broadcast(buffer)
        return _sent[id(array)][1]
