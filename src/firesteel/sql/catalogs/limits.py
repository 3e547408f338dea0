"""What neither engine writes to a table."""

from firesteel.core.errors import shown

WIDEST_SPARSE = 10_000


def too_wide(column: str, slots: str) -> str:
    return (
        f"column {shown(column)} holds sparse vectors of {slots} slots, and a table would store every "
        "zero. Drop it, write Parquet files, or ask for all of it with vector_to_array."
    )
