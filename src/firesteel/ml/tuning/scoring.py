"""Scoring many fitted candidates."""

import operator
import time
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import takewhile
from typing import Any

from firesteel.core.memory import memory_budget
from firesteel.core.threads import parallel_map, thread_count
from firesteel.engine import Frame
from firesteel.ml.pipeline.running import apply_stages, columns_read, is_ours, measure
from firesteel.ml.tuning.checkpoint import Score
from firesteel.ml.util.portability import nested_stages

_ROW_BYTES = 64  # that an evaluator takes to sort its scores


def score_all(fitted: Sequence[Sequence[Any]], frame: Frame, evaluator: Any) -> list[Score]:
    """Evaluate each list of fitted stages. Those that all lists share run once."""
    same = takewhile(lambda step: all(stage is step[0] for stage in step), zip(*fitted))
    start = [step[0] for step in same]
    rests = [stages[len(start) :] for stages in fitted]
    started, frame = time.perf_counter(), apply_stages(start, frame)

    def score(rest: Sequence[Any]) -> Score:
        began = time.perf_counter()
        return Score(float(measure(evaluator, apply_stages(rest, frame))), time.perf_counter() - began)

    with ExitStack() as kept:
        if len(fitted) > 1:
            needed = columns_read([evaluator, *(stage for rest in rests for stage in rest)])
            frame = kept.enter_context(frame.persist(needed))
        # Other people's stages may not expect threads, and on Spark `parallelism` alone decides.
        all_ours = all(map(is_ours, nested_stages([evaluator, rests])))
        each_a_thread = len(rests) >= thread_count() > 1 and all_ours and _fit_side_by_side(frame)
        scores = list(parallel_map(score, rests) if each_a_thread else map(score, rests))
    # Threads overlap, so each gets its part of the time that has really passed.
    scale = (time.perf_counter() - started) / (sum(each.seconds for each in scores) or 1.0)
    return [Score(value, seconds * scale) for value, seconds in scores]


def _fit_side_by_side(frame: Frame) -> bool:
    """Whether every thread may run an evaluator of its own."""
    room = memory_budget() // 4 // (_ROW_BYTES * thread_count())
    return frame.is_local() and frame.dataset([]).aggregate(len, operator.add) <= room
