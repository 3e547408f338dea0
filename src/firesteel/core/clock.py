"""The time that goes into saved files."""

import os
import time

from firesteel.core.errors import IllegalArgumentException, shown


def is_fixed() -> bool:
    """Whether saved files must not depend on the clock."""
    return bool(os.environ.get("SOURCE_DATE_EPOCH"))


def now_millis() -> int:
    if not is_fixed():
        return int(time.time() * 1000)
    text = os.environ["SOURCE_DATE_EPOCH"]
    if not (text.isascii() and text.isdigit() and len(text) <= 11):
        raise IllegalArgumentException(
            f"SOURCE_DATE_EPOCH is {shown(text)}. Give whole seconds since 1970, or unset it."
        )
    return int(text) * 1000
