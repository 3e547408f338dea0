"""Taking out of SQL and parameters whatever may be a credential."""

import math
import re
from typing import Any

from firesteel.core.secrets import HIDDEN, is_secret, redacted
from firesteel.ml.util.classes import is_built_in

_MOST_CHARACTERS, _MOST_READ, _MOST_ITEMS = 4000, 16_000, 1000
_TOKEN = re.compile(
    r"""(?P<comment>--[^\n]*|/\*.*?(?:\*/|$))
    |(?P<text>\b[rR]'[^']*'?|\b[rR]"[^"]*"?|'(?:[^'\\]|\\.?)*'?|"(?:[^"\\]|\\.?)*"?)
    |(?P<number>\d[\w.]*)|(?P<word>`[^`]*`|\w+)|\s+|.""",
    re.VERBOSE | re.DOTALL,
)
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d([ T][\d:.]+(Z|[+-][\d:]+)?)?")
_INTERVAL = re.compile(r"INTERVAL ", re.IGNORECASE)
_KEY_LIKE = re.compile(r"(?<!\S)(?=\S*\d)(?=\S*[A-Za-z])\S{16}")
# Before a bracket, these take values to compare. Any other word is a function, which may take a key.
_CLAUSES = {"and", "or", "where", "having", "select", "from", "on"}
_COMPARING = {*_CLAUSES, "not", "in", "when", "then", "else", "as", "between", "cast"}
_COMPARING |= {"like", "ilike", "rlike", "contains", "startswith", "endswith"}
_COMPARING |= {"try_cast", "lower", "upper", "coalesce", "if", "date_format", "date_trunc", "trunc"}
_COMPARING |= {"to_date", "to_timestamp", "unix_timestamp", "from_unixtime"}


def masked_sql(sql: str) -> str:
    """Keeps dates, numbers and the short texts that columns are compared with, unless a name says secret."""
    pieces: list[str] = []
    for clause in _clauses(sql[:_MOST_READ]):
        is_guarded = any(token.lastgroup in ("word", "text") and is_secret(token[0]) for token, _ in clause)
        pieces += (_shown(token, in_call, is_guarded) for token, in_call in clause)
    is_cut = len(sql) > _MOST_READ  # The last token is then a stump, which may be that of a key.
    text = "".join(pieces[: -1 if is_cut else None])
    return text[:_MOST_CHARACTERS] + "..." * (is_cut or len(text) > _MOST_CHARACTERS)


def _clauses(sql: str) -> list[list[tuple[re.Match[str], bool]]]:
    """The tokens from one AND or OR to the next, each with whether it is inside a call."""
    clauses: list[list[tuple[re.Match[str], bool]]] = [[]]
    calls, word = [False], ""
    for token in _TOKEN.finditer(sql):
        if token[0] == "(":
            calls.append(calls[-1] or (bool(word) and word not in _COMPARING))
        elif token[0] == ")" and len(calls) > 1:
            calls.pop()
        if not token[0].isspace():
            word = token[0].lower() if token.lastgroup == "word" else ""
            if word in _CLAUSES and not calls[-1] and not _is_in_between(clauses[-1]):
                clauses.append([])
        clauses[-1].append((token, calls[-1]))
    return clauses


def _is_in_between(clause: list[tuple[re.Match[str], bool]]) -> bool:
    words = [token[0].lower() for token, _ in clause]
    return "between" in words and "and" not in words[words.index("between") :]


def _shown(token: re.Match[str], in_call: bool, is_guarded: bool) -> str:
    if token.lastgroup == "comment":
        return ""
    if token.lastgroup == "number" and is_guarded:
        return HIDDEN
    if token.lastgroup != "text":
        return token[0]
    value = token[0][1:-1]
    is_interval = _INTERVAL.fullmatch(token.string, max(token.start() - 9, 0), token.start())
    is_doubtful = (in_call and not is_interval) or _KEY_LIKE.search(value) or redacted(value) != value
    return f"'{HIDDEN}'" if is_guarded or (is_doubtful and not _MOMENT.fullmatch(value)) else token[0]


def masked_name(name: str) -> str:
    """A column without an alias is named after its expression, with the key or the salt that is in it."""
    return re.sub(r"(?is)\b(\w{0,40}crypt\w{0,40}|sha\d?|md5|hmac\w{0,40})\(.*", rf"\1({HIDDEN})", name)


def masked_parameter(kind: type, name: str, value: Any) -> Any:
    """A user's own stage may hold a credential, and so may a path or a statement."""
    is_plain = name.endswith(("Col", "Cols")) or not isinstance(value, str) or re.match(r"/|[\w:]+://", value)
    if (is_secret(name) or (not is_plain and _KEY_LIKE.search(value))) and not is_built_in(kind):
        return HIDDEN
    return masked_sql(value) if name == "statement" and isinstance(value, str) else plain_value(value)


def plain_value(value: Any) -> Any:
    """A parameter's value as JSON. An object is only named, since its text may hold anything."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if hasattr(value, "toArray") and len(cells := value.toArray().ravel()) <= _MOST_ITEMS:
        value = cells.tolist()
    if isinstance(value, list | tuple):
        return list(map(plain_value, value)) if len(value) <= _MOST_ITEMS else f"{len(value)} values"
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if isinstance(value, str):
        return redacted(value[:_MOST_CHARACTERS])
    return value if value is None or isinstance(value, int | float) else type(value).__name__
