"""The writer of the models for which Spark has more than one format."""

from typing import Self

from firesteel.core.errors import StorageError, blame, shown
from firesteel.ml.util.writing import DefaultParamsWriter


class GeneralMLWriter(DefaultParamsWriter):
    def format(self, source: str) -> Self:
        """Only "internal", the format that `load` reads, is available."""
        if source.lower() != "internal":
            with blame(type(self.instance).__name__):
                raise StorageError(
                    f"the format {shown(source)} is not available. Save without one. "
                    "Spark can then load the model and export it as PMML."
                )
        return self
