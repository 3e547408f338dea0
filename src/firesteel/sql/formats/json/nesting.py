"""The limit on a record's depth. Arrow's reader has none, and overflows its stack."""

import re

import numpy as np

DEEPEST = 60  # Arrow hands no type of over 64 levels to another library.

_STRING = re.compile(rb'"(?:[^"\\\n]++|\\.)*+"?')
_STEPS = np.zeros(256, np.int8)
_STEPS[list(b"[{")], _STEPS[list(b"]}")] = 1, -1
_NO_BRACKET = bytes(np.flatnonzero(_STEPS == 0).tolist())
_NO_OPENING = bytes(byte for byte in range(256) if byte not in b"[{\n")
_AS_ONE = bytes.maketrans(b"[", b"{")


def is_too_deep(lines: bytes) -> bool:
    """Of records that are each on one line."""
    if b"{" * (DEEPEST + 1) not in lines.translate(_AS_ONE, _NO_OPENING):
        return False
    brackets = np.frombuffer(_STRING.sub(b"", lines).translate(None, _NO_BRACKET), np.uint8)
    return bool(_STEPS[brackets].cumsum().max(initial=0) > DEEPEST)
