"""On real Spark: our stages in place of MLlib's, among Spark's own vectors, base classes and sessions."""

import os
import sys
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

import pyspark.errors
import pyspark.ml
from pyspark.ml import evaluation, linalg, wrapper
from pyspark.ml.param import shared
from pyspark.sql import SparkSession

from firesteel import ml
from firesteel.alias import iceberg, stand_ins
from firesteel.core import errors
from firesteel.core.sessions import live_session
from firesteel.core.vectors import Exchangeable
from firesteel.deploy.executors import equip
from firesteel.deploy.yarn import size_new_contexts
from firesteel.ml import base
from firesteel.ml.param import shared as our_shared
from firesteel.ml.util.classes import STAGE_MODULES


def install() -> None:
    # A Connect server that PySpark starts on this machine runs its workers with this Python.
    os.environ.setdefault("PYSPARK_DRIVER_PYTHON", sys.executable)
    _replace_stages()
    if session := live_session():
        _prepare(session)


def _prepare(session: Any) -> None:
    iceberg.adapt(session)
    equip(session)


@cache
def _replace_stages() -> None:
    _register_kinds()
    _share_exceptions()
    for name in (*STAGE_MODULES, "stat"):
        stand_ins.replace(name)
    pyspark.ml.Pipeline, pyspark.ml.PipelineModel = ml.Pipeline, ml.PipelineModel
    # MLlib wraps a JVM object in the class that it finds by name.
    wrapper.JavaParams._from_java = staticmethod(stand_ins.only_mllib()(wrapper.JavaParams._from_java))
    Exchangeable.host = linalg
    _equip_new_sessions()
    if hasattr(pyspark, "SparkContext"):  # PySpark's client for Connect has none.
        size_new_contexts(pyspark.SparkContext)


def _register_kinds() -> None:
    """Make our stages instances of Spark's base classes, and of its mixins."""
    evaluation.Evaluator.register(base.Evaluator)
    for theirs, ours in ((pyspark.ml, ml), (shared, our_shared)):
        for name, kind in vars(ours).items():
            if isinstance(kind, type) and hasattr(getattr(theirs, name, None), "register"):
                getattr(theirs, name).register(kind)


def _share_exceptions() -> None:
    """Let a script's `except` clause for Spark's error catch ours. It looks at real bases only."""
    for ours in (errors.AnalysisException, errors.IllegalArgumentException):
        theirs = getattr(pyspark.errors, ours.__name__)
        ours.__bases__ = (*ours.__bases__, theirs)
        for name, value in vars(theirs("")).items():  # what its methods read
            setattr(ours, name, value)


def _equip_new_sessions() -> None:
    """Connect's sessions come from the builder, and a classic one may also be constructed."""

    def equipping(make: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(make)
        def wrapped(self: Any, *positional: Any, **keywords: Any) -> Any:
            made = make(self, *positional, **keywords)
            # The classic session behind a Connect server in this process runs none of our jobs.
            if made or "SPARK_LOCAL_REMOTE" not in os.environ:
                _prepare(made or self)
            return made

        return wrapped

    for owner, name in (
        (SparkSession, "__init__"),
        *((SparkSession.Builder, n) for n in ("getOrCreate", "create")),
    ):
        setattr(owner, name, equipping(getattr(owner, name)))
