"""Python's values as terms, with the types that Spark gives them."""

import datetime as dt
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.core.errors import shown
from firesteel.sql.display import cell_text
from firesteel.sql.expressions.terms import DATE, INT, LONG, NULL, Term, derive
from firesteel.sql.plan import duck
from firesteel.sql.refusals import Unsupported
from firesteel.sql.values import infer_type


def literal(value: Any) -> Term:
    if value is None:
        return Term("NULL", NULL, True, "NULL", value=None)
    kind = _literal_type(value)
    name = cell_text(value, kind)
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, dt.date):
        name = f"{'DATE' if kind == DATE else 'TIMESTAMP'} '{name}'"
    text = value.astimezone(dt.UTC).isoformat() if isinstance(value, dt.datetime) else str(value)
    return replace(derive(duck.quoted(text), kind, nullable=False), name=name, value=value)


def _literal_type(value: Any) -> pa.DataType:
    if isinstance(value, np.signedinteger | np.float32):
        return pa.from_numpy_dtype(value.dtype)
    if isinstance(value, int) and not isinstance(value, bool) and -(1 << 63) <= value < 1 << 63:
        return INT if -(1 << 31) <= value < 1 << 31 else LONG
    if isinstance(value, Decimal | int) and not isinstance(value, bool):
        whole, _, fraction = f"{Decimal(value).copy_abs():f}".partition(".")
        if whole.isdecimal() and (digits := len(whole.lstrip("0") + fraction)) <= 38:
            return pa.decimal128(max(digits, 1), len(fraction))
    elif isinstance(value, bool | float | str | dt.date | np.bool_ | np.unsignedinteger):
        return infer_type([value], "literal")
    raise Unsupported(f"the literal {shown(value)}")
