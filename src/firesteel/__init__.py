"""Spark ML's pipeline API, rebuilt in Python on Arrow and Numba."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Sequence

    from firesteel.serving import Scorer

__version__ = "0.1.0"


def load(model: Any, outputs: "Sequence[str] | str | None" = None, *, schema: Any = None) -> "Scorer":
    """A scorer for a saved model's path, or for a fitted model. See `firesteel.serving.load`."""
    from firesteel.serving import load

    return load(model, outputs, schema=schema)


def install() -> None:
    """Make `import pyspark...` resolve to Firesteel in this process."""
    from firesteel.alias import install

    install()
