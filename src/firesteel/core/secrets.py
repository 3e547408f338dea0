"""Keeping credentials out of errors, logs and records."""

import re
from collections.abc import Mapping

HIDDEN = "***"
_NAME = (
    r"secret|passw(?:or)?d|pwd|token|credential|signature|authorization"
    r"|(?:access|account|api|private|encryption)[._-]?key|\bsas\b|\bsig\b"
)
# Azure's addresses begin `container@`, so only a pair with a colon is a credential. A key may hold a slash.
_IN_ADDRESS = re.compile(r"""(?<=://)[^\s/:@"]*:(?!\d+/)[^\s@"]*(?:@[^\s/@"]*)*(?=@)""")
# A folder such as `/token=7/` is a partition, not a setting.
_ASSIGNED = re.compile(
    rf"""(?<![\w./-])((?=[\w.-]{{0,200}}?(?:{_NAME}))[\w.-]+(?:=|["']\s*[:=]\s*))("[^"]*"|'[^']*'|[^\s&;,]+)""",
    re.IGNORECASE,
)
_IN_HEADER = re.compile(r"(\bBearer |(?i:authorization): (?:\w+ )?)[\w.~+/=-]{8,}")


def is_secret(name: str) -> bool:
    """Whether a setting or option of this name holds a credential."""
    return bool(re.search(_NAME, name, re.IGNORECASE)) and not name.lower().endswith((".provider", "-uri"))


def redacted(text: object, settings: Mapping[str, str] | None = None) -> str:
    """Without `user:password@`, `token=...` and their kin, nor the value of any secret among the settings."""
    text = str(text)
    secrets = (value for name, value in (settings or {}).items() if is_secret(name) and len(value) > 3)
    for value in sorted(secrets, key=len, reverse=True):
        text = text.replace(value, HIDDEN)
    text = _IN_HEADER.sub(rf"\1{HIDDEN}", _IN_ADDRESS.sub(HIDDEN, text))
    return _ASSIGNED.sub(rf"\1{HIDDEN}", text)
