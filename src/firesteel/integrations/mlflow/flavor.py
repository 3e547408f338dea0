"""A model as MLflow keeps it: Spark's own folder under `sparkml/`, with a signature and requirements."""

import os
import sys
import warnings
from pathlib import Path
from typing import Any

import mlflow
from mlflow.models import Model

from firesteel import __version__
from firesteel.core.errors import IllegalArgumentException, StorageError, shown
from firesteel.integrations.mlflow import pyfunc, requirements
from firesteel.integrations.mlflow.signatures import signature_of
from firesteel.ml.inspection.parts import parts_of
from firesteel.ml.pipeline import PipelineModel
from firesteel.ml.util.foreign import is_pyspark
from firesteel.ml.util.metadata import SPARK_VERSION
from firesteel.ml.util.portability import nested_stages
from firesteel.store.atomic import swapping

FLAVOR_NAME = "firesteel"


def save_model(
    model: Any,
    path: str | os.PathLike[str],
    *,
    signature: Any = None,
    input_example: Any = None,
    mlflow_model: Any = None,
    **options: Any,
) -> None:
    """Write everything or nothing. `options`, such as `code_paths`, are those of MLflow's own flavours."""
    parts_of(model)
    if needs := stages_needing_spark(model):
        raise IllegalArgumentException(
            f"the model holds a {needs[0]}, which runs only on real Spark. "
            "Log it with mlflow.spark.log_model, after firesteel.install()."
        )
    example = input_example.toPandas() if hasattr(input_example, "toPandas") else input_example
    example = None if example is None else pyfunc.without_vectors(example)
    if signature is None:
        signature = signature_of(model, example)
    described = mlflow_model or Model()
    described.add_flavor(FLAVOR_NAME, firesteel_version=__version__, wrapped=not _is_pipeline(model))
    described.add_flavor("spark", pyspark_version=SPARK_VERSION, model_data=pyfunc.DATA, code=None)
    with swapping(Path(path), _check_unused) as folder, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*An input example was not provided")  # The signature needs none.
        root = Path(folder.path)
        mlflow.pyfunc.save_model(
            str(root),
            loader_module=__package__,
            mlflow_model=described,
            signature=signature or None,
            input_example=example,
            **requirements.with_defaults(options),
        )
        described.flavors["spark"]["code"] = described.flavors["python_function"].get("code")
        described.save(root / "MLmodel")
        requirements.add_wheel(root)
        as_pipeline(model).save(root / pyfunc.DATA)


def log_model(
    model: Any, name: str | None = None, *, artifact_path: str | None = None, **options: Any
) -> Any:
    """Returns MLflow's `ModelInfo`. It takes `registered_model_name` and the options of `save_model`."""
    parts_of(model)  # before MLflow makes a run for it
    name = name or artifact_path or "model"
    return Model.log(None, sys.modules[__name__], name=name, model=model, **options)


def load_model(model_uri: str | os.PathLike[str], dst_path: str | None = None) -> Any:
    """The model that was logged, by Firesteel or by `mlflow.spark`. No code is taken from it."""
    root = downloaded(model_uri, dst_path)
    model = pyfunc.read_pipeline(root)
    return model.stages[0] if Model.load(root).flavors.get(FLAVOR_NAME, {}).get("wrapped") else model


def downloaded(model_uri: str | os.PathLike[str], dst_path: str | None) -> Path:
    return Path(mlflow.artifacts.download_artifacts(os.fspath(model_uri), dst_path=dst_path))


def stages_needing_spark(model: Any) -> list[str]:
    return [type(stage).__name__ for stage in nested_stages(model) if is_pyspark(type(stage))]


def as_pipeline(model: Any) -> Any:
    """`mlflow.spark` loads nothing else."""
    return model if _is_pipeline(model) else PipelineModel([model])


def _is_pipeline(model: Any) -> bool:
    return isinstance(model, PipelineModel)


def _check_unused(target: Any) -> None:
    if target.info().is_file or target.children():
        raise StorageError(f"{shown(str(target), 200)} already exists. Save to a new or empty folder.")
