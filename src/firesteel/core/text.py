"""Values as Spark's cast to string spells them, and names as its SQL does."""

import itertools
import math
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa


def java_number(value: Any) -> str:
    """A float32 or float64 as Java prints it, such as 0.5 or 1.0E7."""
    if type(value) is float and 1e-3 <= abs(value) < 1e7:
        return repr(value)
    if not np.isfinite(value):
        return "NaN" if np.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    if value == 0 or 1e-3 <= abs(float(value)) < 1e7:
        return np.format_float_positional(value, trim="0")
    digits, exponent = _java_digits(abs(value))
    return f"{'-' * bool(value < 0)}{digits[0]}.{digits[1:].rstrip('0') or 0}E{exponent}"


def _java_digits(value: Any) -> tuple[str, int]:
    """Up to Java 18, these are not always the fewest digits that identify a large or tiny number."""
    top, bottom = float(value).as_integer_ratio()
    kind = np.finfo(type(value))
    last_bit = max(math.frexp(value)[1] - 1, kind.minexp) - kind.nmant
    if bottom == 1 and top < 2**63:  # A whole number loses only the digits below a quarter of its last bit.
        unit = 10 ** (len(str(2 ** max(last_bit - 2, 0))) - 1)
        whole = str((top + unit // 2) // unit * unit)
        return whole, len(whole) - 1
    # Digits are added until the rest is within a margin. The value is rest / scale, times a power of ten.
    shift = max(2 - last_bit, 0)
    rest, scale = (top << shift) // bottom, 1 << shift
    margin = 1 << last_bit + shift - (2 if top.bit_count() == 1 else 1)
    exponent = Decimal(float(value)).adjusted()
    up, scale = 10 ** max(-exponent, 0), scale * 10 ** max(exponent, 0)
    digits, rest, margin = 0, rest * up, margin * up
    for count in itertools.count(1):
        digits, rest = 10 * digits + rest // scale, rest % scale
        low, high = rest < margin, rest + margin > scale
        if (low or high) and count > 1:
            break
        rest, margin = 10 * rest, 10 * margin
    digits += high and (not low or 2 * rest + digits % 2 > scale)
    return str(digits), exponent + len(str(digits)) - count


def as_text(values: pa.Array) -> pa.Array:
    """For a column of single values. Floats go through Python, so pass distinct values only."""
    if pa.types.is_floating(values.type):
        texts = [java_number(value) for value in values.to_numpy(zero_copy_only=False)]
        return pa.array(texts, pa.large_string(), mask=values.is_null().to_numpy(zero_copy_only=False))
    if pa.types.is_timestamp(values.type):
        moments = values.cast(pa.timestamp("us"), safe=False).to_pylist()
        texts = [m and m.isoformat(" ", "microseconds").rstrip("0").rstrip(".") for m in moments]
        return pa.array(texts, pa.large_string())
    return values.cast(pa.large_string())


def value_at(values: pa.Array, row: int) -> Any:
    """For a message. Text that is not UTF-8 comes as bytes."""
    try:
        return values[row].as_py()
    except UnicodeDecodeError as error:
        return error.object


def backticked(name: str) -> str:
    """A name as Spark's SQL quotes it."""
    return "`" + name.replace("`", "``") + "`"
