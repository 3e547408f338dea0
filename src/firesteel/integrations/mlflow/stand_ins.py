"""What `mlflow.spark` and MLflow's `autolog` functions do after `firesteel.install()`."""

import inspect
from functools import wraps
from pathlib import Path
from types import ModuleType
from typing import Any

import mlflow
from mlflow.models import Model

from firesteel.core.sessions import live_session
from firesteel.integrations.imports import is_embedded
from firesteel.integrations.mlflow import flavor, pyfunc
from firesteel.ml.inspection.parts import parts_of


def adapt(module: ModuleType) -> None:
    {"mlflow": _adapt_top, "mlflow.spark": _adapt_spark, "mlflow.pyspark.ml": _adapt_ml}[module.__name__](
        module
    )


def log_model(spark_model: Any, artifact_path: str | None = None, **options: Any) -> Any:
    """Among the run's artifacts, where `mlflow.spark` puts a model."""
    parts_of(spark_model)
    path = artifact_path or options.pop("name", None) or "model"
    if flavor.stages_needing_spark(spark_model):
        return Model._log_v2(path, mlflow.spark, spark_model=spark_model, **options)
    options.pop("dfs_tmpdir", None)
    return Model._log_v2(path, flavor, model=spark_model, **options)


def _adapt_spark(module: Any) -> None:
    theirs = dict(vars(module))

    def by_name(function: str, positional: tuple[Any, ...], keywords: dict[str, Any]) -> dict[str, Any]:
        given = inspect.signature(theirs[function]).bind_partial(*positional, **keywords).arguments
        return {**given.pop("kwargs", {}), **given}

    def log(*positional: Any, **keywords: Any) -> Any:
        return log_model(**by_name("log_model", positional, keywords))

    def save(*positional: Any, **keywords: Any) -> None:
        options = by_name("save_model", positional, keywords)
        if flavor.stages_needing_spark(options["spark_model"]):  # Executors write those, to a shared folder.
            theirs["save_model"](**options)
        else:
            options.pop("dfs_tmpdir", None)
            flavor.save_model(options.pop("spark_model"), **options)

    def load(model_uri: str, dfs_tmpdir: str | None = None, dst_path: str | None = None) -> Any:
        root = flavor.downloaded(model_uri, dst_path)
        if _is_sparks(root):
            return theirs["load_model"](str(root), dfs_tmpdir)
        return pyfunc.read_pipeline(root)

    def load_pyfunc(path: str) -> Any:
        root = Path(path).parent
        return theirs["_load_pyfunc"](path) if _is_sparks(root) else pyfunc.load_pyfunc(str(root))

    def autolog(disable: bool = False, silent: bool = False) -> None:
        """It listens to a JVM for the files that are read."""
        if not is_embedded():
            theirs["autolog"](disable, silent)

    ours: dict[str, Any] = {
        "autolog": autolog,
        "log_model": log,
        "save_model": save,
        "load_model": load,
        "_load_pyfunc": load_pyfunc,
    }
    for name, function in ours.items():
        setattr(module, name, wraps(theirs[name])(function))
    module._validate_model = parts_of


def _is_sparks(root: Path) -> bool:
    """Whether it may hold MLlib's stages, which executors must be able to read."""
    return bool(live_session()) and flavor.FLAVOR_NAME not in Model.load(root).flavors


class _Chosen:
    """As in MLflow, `mlflow.autolog` does not override a library's own `autolog`."""

    by_library = False


def _adapt_ml(module: Any) -> None:
    from mlflow.utils.autologging_utils import AUTOLOGGING_INTEGRATIONS

    from firesteel.integrations.mlflow import autologging

    def autolog(*positional: Any, **keywords: Any) -> None:
        autologging.autolog(*positional, **keywords)
        _Chosen.by_library = True

    if earlier := AUTOLOGGING_INTEGRATIONS.get("pyspark.ml"):  # switched on before `firesteel.install()`
        module.autolog(disable=True)
        autologging.autolog(**_known(earlier))
    module.autolog = wraps(module.autolog)(autolog)


def _adapt_top(module: Any) -> None:
    theirs = module.autolog

    @wraps(theirs)
    def autolog(*positional: Any, **keywords: Any) -> None:
        from firesteel.integrations.mlflow import autologging

        options = inspect.signature(theirs).bind(*positional, **keywords).arguments
        excluded = options.pop("exclude_flavors", None) or []
        theirs(**options, exclude_flavors=[*excluded, "pyspark.ml", *["spark"] * is_embedded()])
        if "pyspark.ml" not in excluded and not _Chosen.by_library:
            autologging.autolog(**_known(options))

    module.autolog = autolog


def _known(options: dict[str, Any]) -> dict[str, Any]:
    from firesteel.integrations.mlflow import autologging

    return {
        name: options[name] for name in inspect.signature(autologging.autolog).parameters if name in options
    }
