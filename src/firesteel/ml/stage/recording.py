"""Noting, around a user's call of `fit`, which data the models come from."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from firesteel.core.clock import now_millis
from firesteel.engine import Frame
from firesteel.engine.past.sources import watch
from firesteel.ml.util.portability import nested_stages
from firesteel.ml.util.training import Facts, Note, spine


class _Recording:
    def __init__(self, frame: Frame) -> None:
        self.tallies, self.watches = [frame.source.tally], [watch(getattr(frame.source, "frame", None))]


_current: ContextVar[_Recording | None] = ContextVar("recording", default=None)


@contextmanager
def recording(estimator: Any, dataset: Any, frame: Frame) -> Iterator[list[Any]]:
    """The models that are put in the list get their notes. Fits within our own fits pass a `Frame`."""
    models: list[Any] = []
    if dataset is frame:
        yield models
        return
    token = _current.set(own := _Recording(frame))
    try:
        yield models
    finally:
        _current.reset(token)
    session = getattr(frame.source, "session", None)
    facts = Facts(
        estimator=type(estimator).__name__,
        histories=[finish() for finish in own.watches],
        columns=[(field.name, field.type, field.nullable) for field in frame.schema],
        rows=next((each.rows for each in own.tallies if each.rows is not None), None),
        stages=(),
        spark=session and session.version,
        timestamp=now_millis(),
    )
    for model in models:
        if made := _made_by(estimator, model):
            note = Note(facts._replace(stages=list(_settings(model))))
            for each in made:
                each._training = note


def follow(before: Frame, after: Frame) -> None:
    """SQL or a user's stage has made a new frame of the training rows, perhaps with more tables."""
    if (own := _current.get()) and before.source.tally in own.tallies:
        own.tallies.append(after.source.tally)
        own.watches.append(watch(getattr(after.source, "frame", None)))


def _made_by(estimator: Any, model: Any) -> Sequence[Any]:
    """A pipeline may hold models that were fitted earlier, on other data, or nothing else."""
    if len(parts := list(spine(model))) == 1:
        return parts
    given = list(nested_stages(estimator))
    if all(hasattr(each, "transform") or type(each).__name__ == "Pipeline" for each in given):
        return []
    earlier = {each.uid for each in given if hasattr(each, "transform")}
    return [each for each in parts if each.uid not in earlier]


def _settings(stage: Any) -> Iterator[tuple[type, dict[Any, Any], dict[Any, Any]]]:
    parts = vars(stage)
    if isinstance(stages := parts.get("stages"), list):
        for each in stages:
            yield from _settings(each)
        return
    yield type(stage), dict(parts.get("_defaultParamMap", ())), dict(parts.get("_paramMap", ()))
    if best := parts.get("bestModel"):
        yield from _settings(best)
