"""Uids that repeat from one run of a script to the next, and differ between the stages of one process."""

import hashlib
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import count
from typing import Any

from firesteel.core.notebook import user_names

_OF_OURS = re.compile("(?!.*_for_).+_[0-9a-f]{12}")  # not a user's own, nor one that follows another uid

_counts: defaultdict[str, Iterator[int]] = defaultdict(count)
_made: set[str] = set()
_saved: set[tuple[str, object]] = set()  # a uid, and the timestamp that this process saved it with
_origins: dict[str, dict[type, object]] = {}  # where each loaded uid first came from
_loading: ContextVar[list[tuple[Any, object, str]] | None] = ContextVar("loading", default=None)


def new_uid(kind: str, columns: object = None) -> str:
    """From the script's name, the class, the input columns and the number of such stages so far."""
    if _loading.get() is not None or not _repeats():
        return f"{kind}_{os.urandom(6).hex()}"
    key = repr([os.path.basename(next(iter(sys.argv), "")), kind, columns])
    while True:
        digest = hashlib.sha256(f"{key}{next(_counts[key])}".encode()).hexdigest()
        if (uid := f"{kind}_{digest[:12]}") not in _origins:
            _made.add(uid)
            return uid


def _repeats() -> bool:
    """Notebooks all have one name, and so have the workers of a pool, whose stages may meet later."""
    workers = sys.modules.get("multiprocessing.process")
    return user_names() is None and not (workers and workers.parent_process())


def note_saved(uid: str, timestamp: object) -> None:
    _saved.add((uid, str(timestamp)))


@contextmanager
def loading() -> Iterator[None]:
    """Around a load. When the outermost ends, a stage whose uid means another one here gets a new uid."""
    if _loading.get() is not None:
        yield
        return
    loaded: list[tuple[Any, object, str]] = []
    token = _loading.set(loaded)
    try:
        yield
    finally:
        _loading.reset(token)
    taken = dict.fromkeys(each[0].uid for each in loaded if _is_taken(*each))
    for stage, timestamp, place in loaded:
        _origins.setdefault(stage.uid, {}).setdefault(type(stage), (timestamp, place))
    if renamed := {uid: new_uid(uid.rpartition("_")[0]) for uid in taken}:
        for stage, *_ in loaded:
            _rename(stage, renamed)


def note_loaded(stage: Any, metadata: Mapping[str, Any], place: str) -> Any:
    if (loaded := _loading.get()) is not None and "firesteel" in metadata:  # Spark's uids are random.
        loaded.append((stage, str(metadata.get("timestamp")), place))
    return stage


def _is_taken(stage: Any, timestamp: object, place: str) -> bool:
    if (stage.uid, timestamp) in _saved or not _OF_OURS.fullmatch(stage.uid):
        return False
    first = _origins.get(stage.uid, {}).get(type(stage), (timestamp, place))
    return stage.uid in _made or first != (timestamp, place)


def _rename(stage: Any, renamed: Mapping[str, str]) -> None:
    def moved(key: Any) -> Any:
        return key._with(parent=renamed[key.parent]) if key.parent in renamed else key

    if stage.uid in renamed:
        stage._resetUid(renamed[stage.uid])
    if stage.hasParam("estimatorParamMaps") and stage.isSet("estimatorParamMaps"):
        grid = stage.getEstimatorParamMaps()
        stage._set(estimatorParamMaps=[{moved(key): value for key, value in each.items()} for each in grid])
