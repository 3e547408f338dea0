"""MLflow: a flavour for Firesteel's models, a pyfunc that needs no Java, and autologging."""

from importlib.util import find_spec

from firesteel.core.errors import FiresteelError

if not find_spec("mlflow"):
    raise FiresteelError('MLflow is missing. Install it with `pip install ".[mlflow]"`.')

from firesteel.integrations.mlflow.autologging import autolog
from firesteel.integrations.mlflow.flavor import FLAVOR_NAME, load_model, log_model, save_model
from firesteel.integrations.mlflow.pyfunc import load_pyfunc as _load_pyfunc

__all__ = ["FLAVOR_NAME", "_load_pyfunc", "autolog", "load_model", "log_model", "save_model"]
