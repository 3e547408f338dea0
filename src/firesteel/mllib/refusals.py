"""How this package says that it lacks something."""

from firesteel.core.errors import AnalysisException


class Lacking(AnalysisException, AttributeError):
    """Also an AttributeError, so that `hasattr` tells the truth."""

    def __str__(self) -> str:
        return f"Firesteel has no {self.args[0]}. On real Spark, `firesteel submit` uses MLlib's."
