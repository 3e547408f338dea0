"""The training summary that a fitted model keeps."""

from typing import Any, Generic, Self, TypeVar

from firesteel.core.errors import NotAvailable
from firesteel.ml.param import ParamMap, Params

S = TypeVar("S")


class HasSummary(Params, Generic[S]):
    """A model that can describe its training rows."""

    _summary = None

    @property
    def hasSummary(self) -> bool:
        return self._summary is not None

    @property
    def summary(self) -> S:
        """The model on its training rows, which it keeps alive. Saving and pickling leave them behind."""
        if self._summary is None:
            instead = "evaluate(dataset)" if hasattr(self, "evaluate") else "an evaluator"
            raise NotAvailable(f"A loaded model has no training summary. Use {instead}.")
        return self._summary

    def _keep_summary(self, summary: Any) -> Self:
        self._summary = summary
        return self

    def copy(self, extra: ParamMap | None = None) -> Self:
        return super().copy(extra)._keep_summary(self._summary)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_summary": None}
