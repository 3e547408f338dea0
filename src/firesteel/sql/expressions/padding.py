"""Columns of a stored table that are CHAR(n): their values end in spaces, which a comparison overlooks."""

import re
from collections.abc import Sequence

from firesteel.core.schema import Field
from firesteel.sql.expressions.terms import STRING, Term, derive

DECLARED = "__CHAR_VARCHAR_TYPE_STRING"  # Spark's key in a column's metadata


def char_width(field: Field) -> int | None:
    found = re.fullmatch(r"char\((\d+)\)", str(field.notes.get(DECLARED, "")))
    return int(found[1]) if found else None


def evened(terms: Sequence[Term]) -> Sequence[Term]:
    """Of one length, if they are such columns and fixed texts. Spark pads nothing else."""
    widths = [
        term.origin and DECLARED in term.origin.field.notes and char_width(term.origin.field)
        for term in terms
    ]
    if not any(widths) or not all(
        width or (term.is_constant and isinstance(term.value, str | None))
        for term, width in zip(terms, widths)
    ):
        return terms
    lengths = [width or len(term.value or "") for term, width in zip(terms, widths)]
    return [
        term
        if length == max(lengths)
        else derive(f"{term} || repeat(' ', {max(lengths) - length})", STRING, term)
        for term, length in zip(terms, lengths)
    ]
