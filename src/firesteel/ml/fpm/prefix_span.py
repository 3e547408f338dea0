"""Frequent sequences of item sets."""

from typing import Any

from firesteel.algorithms.patterns.lists import sequences
from firesteel.algorithms.patterns.mining import frequent_patterns
from firesteel.engine.derived import frame_beside
from firesteel.ml.columns import reading
from firesteel.ml.fpm.columns import SEQUENCES, rows_of, with_frequencies
from firesteel.ml.param import Param, TypeConverters, above, between, param
from firesteel.ml.param.shared import NO_EFFECT
from firesteel.ml.stage import Stage


class PrefixSpan(Stage):
    """Finds every sequence of item sets that enough rows have in that order, with or without gaps."""

    sequenceCol: Param[str] = param(
        TypeConverters.toString, "The column of sequences, each a list of lists of items.", default="sequence"
    )
    minSupport: Param[float] = param(
        TypeConverters.toFloat,
        "The least share of the sequences that a frequent pattern is in.",
        default=0.1,
        valid=between(0, 1),
    )
    maxPatternLength: Param[int] = param(
        TypeConverters.toInt, "The most items in a pattern, over all of its sets.", default=10, valid=above(0)
    )
    maxLocalProjDBSize: Param[int] = param(
        TypeConverters.toInt, NO_EFFECT, default=32_000_000, valid=above(0)
    )

    def findFrequentSequentialPatterns(self, dataset: Any) -> Any:
        """A frame of the same kind, with `sequence` and `freq`, the number of rows that have it."""
        with reading(dataset, type(self)) as frame:
            rows = rows_of(frame, self.getSequenceCol(), SEQUENCES)
            found = frequent_patterns(rows, self.getMinSupport(), self.getMaxPatternLength())
        lists = sequences(found.items, [level.paths for level in found.levels])
        return frame_beside(frame, with_frequencies("sequence", lists, found))
