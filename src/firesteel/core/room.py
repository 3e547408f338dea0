"""Refusing a result that cannot fit, before any of it is built."""

from firesteel.core.errors import IllegalArgumentException
from firesteel.core.memory import memory_budget

MAX_SLOTS = 2**31 - 1  # of a vector, and of one block of them, since Spark and Arrow count in 32 bits

_ALWAYS_FITS = 1 << 27  # numbers


def check_room(rows: int, each: float) -> None:
    """For a block of vectors that store `each` numbers, on average."""
    if rows * each > _ALWAYS_FITS and rows * each > min(MAX_SLOTS, memory_budget() // 16):
        raise IllegalArgumentException(
            f"{rows:,} vectors of {each:,.0f} stored numbers need {rows * each * 8 / 2**30:,.1f} GB at once, "
            "which does not fit. Keep wide vectors sparse, select fewer slots, or raise FIRESTEEL_MEMORY."
        )
