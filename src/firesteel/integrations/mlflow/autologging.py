"""A run for each `fit` that a user calls, and in it the scores that they take of the model afterwards."""

import logging
import sys
import threading
import time
import weakref
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache, wraps
from typing import Any

import mlflow

from firesteel.core.secrets import redacted
from firesteel.integrations.mlflow import records, stand_ins
from firesteel.integrations.mlflow.signatures import input_types
from firesteel.ml import base
from firesteel.ml.inspection.parts import parts_of


@dataclass(frozen=True)
class _Settings:
    log_models: bool
    log_datasets: bool
    exclusive: bool
    silent: bool
    log_post_training_metrics: bool
    registered_model_name: str | None
    log_input_examples: bool
    log_model_signatures: bool
    log_model_allowlist: Sequence[str] | None
    extra_tags: Mapping[str, str] | None


@dataclass(frozen=True)
class _Run:
    id: str
    scores: Counter[str] = field(default_factory=Counter)  # how often each was logged


_settings: Any = None
_inside: ContextVar[bool] = ContextVar("inside", default=False)
_fitting: set[int] = set()  # threads
_runs: weakref.WeakKeyDictionary[Any, _Run] = weakref.WeakKeyDictionary()  # by model
_scored: dict[int, tuple[_Run, str]] = {}  # by the id of a transformed frame: the run, and the input's name


def autolog(
    log_models: bool = True,
    log_datasets: bool = True,
    disable: bool = False,
    exclusive: bool = False,
    disable_for_unsupported_versions: bool = False,
    silent: bool = False,
    log_post_training_metrics: bool = True,
    registered_model_name: str | None = None,
    log_input_examples: bool = False,
    log_model_signatures: bool = True,
    log_model_allowlist: Sequence[str] | None = None,
    extra_tags: Mapping[str, str] | None = None,
) -> None:
    """The arguments are those of `mlflow.pyspark.ml.autolog`."""
    global _settings
    given = locals()
    _settings = (
        None if disable else _Settings(**{name: given[name] for name in _Settings.__dataclass_fields__})
    )
    sparks = [sys.modules.get(f"pyspark.ml.{name}") for name in ("base", "evaluation")]
    for module in (base, *sparks):
        for name, method, around in _WRAPPED:
            if kind := getattr(module, name, None):
                _wrap(kind, method, around)


@cache
def _wrap(kind: type, name: str, around: Callable[..., Any]) -> None:
    if not (original := vars(kind).get(name)):
        return

    @wraps(original)
    def wrapped(self: Any, dataset: Any, params: Any = None) -> Any:
        if not _settings or _inside.get():
            return original(self, dataset, params)
        token = _inside.set(True)
        try:
            return around(_settings, lambda: original(self, dataset, params), self, dataset, params)
        finally:
            _inside.reset(token)

    setattr(kind, name, wrapped)


@contextmanager
def _attempt(settings: _Settings, what: str) -> Iterator[None]:
    """No failure of MLflow's may lose a fit."""
    try:
        yield
    except Exception as error:
        if not settings.silent:
            logging.getLogger("mlflow").warning("Firesteel could not log %s: %s", what, redacted(error)[:500])


def _fit(settings: _Settings, fit: Callable[[], Any], estimator: Any, dataset: Any, params: Any) -> Any:
    run = users_run = mlflow.active_run()
    prepares = type(estimator).__module__.startswith(("firesteel.ml.feature.", "pyspark.ml.feature"))
    # During a fit, a thread that began no run works for that fit, as those of a user's own estimator do.
    if prepares or isinstance(params, Sequence) or (settings.exclusive if run else _fitting):
        return fit()
    with _attempt(settings, "the run"):
        run = run or mlflow.start_run(tags=records.AUTOLOGGED)
    _fitting.add(thread := threading.get_ident())
    status = "FAILED"
    try:
        if run:
            with _attempt(settings, "the parameters"):
                mlflow.set_tags(dict(settings.extra_tags or {}))
                records.log_parameters(estimator.copy(params) if params else estimator)
        started = time.monotonic()
        model, status = fit(), "FINISHED"
        if run:
            _log_fitted(settings, run, model, dataset, time.monotonic() - started)
        return model
    finally:
        _fitting.discard(thread)
        if run and not users_run:
            with _attempt(settings, "the end of the run"):
                mlflow.end_run(status)


def _log_fitted(settings: _Settings, run: Any, model: Any, dataset: Any, seconds: float) -> None:
    is_search = hasattr(model, "bestParams")
    with _attempt(settings, "the metrics"):
        _runs.update(dict.fromkeys([model, model.bestModel] if is_search else [model], _Run(run.info.run_id)))
        mlflow.log_metric("fit_seconds", seconds)
    with _attempt(settings, "the search"):
        if search := model if is_search else parts_of(model).search:
            records.log_search(search, run)
    if settings.log_datasets:
        with _attempt(settings, "the provenance"):
            records.log_provenance(model)
    with _attempt(settings, "the model"):
        if settings.log_models and _is_allowed(model, settings.log_model_allowlist):
            options = {"signature": None if settings.log_model_signatures else False}
            if settings.log_input_examples and (columns := list(input_types(model))):
                example = (
                    dataset.select(columns).limit(5) if hasattr(dataset, "limit") else dataset[columns][:5]
                )
                options["input_example"] = example
            stand_ins.log_model(
                model, "model", registered_model_name=settings.registered_model_name, **options
            )
            if is_search:
                stand_ins.log_model(model.bestModel, "best_model", **options)


def _is_allowed(model: Any, allowed: Sequence[str] | None) -> bool:
    """The list names PySpark's classes, or whole modules as `pyspark.ml.feature.*`."""

    def listed(kind: type) -> bool:
        module = ".".join(kind.__module__.replace("firesteel", "pyspark").split(".")[:3])
        return not allowed or bool({f"{module}.{kind.__name__}", f"{module}.*"} & set(allowed))

    return all(listed(type(stage)) for stage in parts_of(model).stages if hasattr(stage, "predictionCol"))


def _transform(
    settings: _Settings, transform: Callable[[], Any], model: Any, dataset: Any, params: Any
) -> Any:
    scored = transform()
    with suppress(TypeError):  # A user's stage need not be hashable.
        if settings.log_post_training_metrics and (run := _runs.get(model)):
            variables = sys._getframe(2).f_locals.items()
            name = next((name for name, value in variables if value is dataset), "unknown_dataset")
            weakref.finalize(scored, _scored.pop, id(scored), None)
            _scored[id(scored)] = run, name
    return scored


def _evaluate(
    settings: _Settings, evaluate: Callable[[], Any], evaluator: Any, dataset: Any, params: Any
) -> Any:
    score = evaluate()
    if id(dataset) in _scored:
        with _attempt(settings, "the score"):
            run, data = _scored[id(dataset)]
            metric = records.metric_name(evaluator.copy(params) if params else evaluator)
            run.scores[f"{metric}_{data}"] += 1
            number = f"-{count}" if (count := run.scores[f"{metric}_{data}"]) > 1 else ""
            mlflow.MlflowClient().log_metric(run.id, records.key(f"{metric}{number}_{data}"), score)
    return score


_WRAPPED = (
    ("Estimator", "fit", _fit),
    ("Transformer", "transform", _transform),
    ("Evaluator", "evaluate", _evaluate),
)
