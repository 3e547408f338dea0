"""Functions of Java's regular expressions. DuckDB runs a pattern if it would find what Java finds."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

import pyarrow as pa

from firesteel.algorithms.text.patterns.spelling import for_python, for_re2
from firesteel.core.errors import AnalysisException, shown
from firesteel.core.schema import list_of
from firesteel.sql.expressions.casts import given
from firesteel.sql.expressions.terms import BOOLEAN, INT, STRING, Term, derive
from firesteel.sql.plan.duck import quoted
from firesteel.sql.rules.base import Rule, by_row

_PIECES = list_of(STRING)


def _in_duckdb(pattern: Term) -> str | None:
    spelled = for_re2(pattern.value) if isinstance(pattern.value, str) else None
    return spelled and quoted(spelled)


def _matches(text: str, pattern: str) -> Iterator[re.Match[str]]:
    """After an empty match Java moves on, where Python would look for a longer one."""
    search, start = for_python(pattern, text.isascii()).search, 0
    while start <= len(text) and (found := search(text, start)):
        yield found
        start = found.end() + (found.end() == found.start())


def _group(pattern: str, group: int) -> int:
    if not 0 <= group <= for_python(pattern).groups:
        raise AnalysisException(
            f"the pattern {shown(pattern)} has no group {group}. Pass 0 for the whole match."
        )
    return group


@lru_cache(256)
def _template(replacement: str, pattern: str) -> list[str | int]:
    """The text and the groups of a replacement. $12 is group 12 only if there is one."""
    compiled, pieces = for_python(pattern), list[str | int]()
    for escaped, digits, name, plain in re.findall(r"(?s)\\(.)|\$([0-9]+)|\$\{(\w+)\}|(.)", replacement):
        if digits:
            size = max(
                n for n in range(1, len(digits[:9]) + 1) if n == 1 or int(digits[:n]) <= compiled.groups
            )
            pieces += [_group(pattern, int(digits[:size])), digits[size:]]
        elif name in compiled.groupindex:
            pieces.append(compiled.groupindex[name])
        elif name or plain in ("$", "\\"):
            raise AnalysisException(
                f"the replacement {shown(replacement)} has a $ or \\ that names nothing. Put a \\ before it."
            )
        else:
            pieces.append(escaped or plain)
    return pieces


def _replaced(text: str, pattern: str, replacement: str, start: int) -> str:
    if start < 1:
        raise AnalysisException(f"the position of regexp_replace is {start}. The first is 1.")
    pieces, rest, done = [text[: start - 1]], text[start - 1 :], 0
    for found in _matches(rest, pattern) if rest or start == 1 else ():
        pieces.append(rest[done : found.start()])
        pieces += [x if isinstance(x, str) else found[x] or "" for x in _template(replacement, pattern)]
        done = found.end()
    return "".join(pieces) + rest[done:]


def _regexp_replace(text: Term, pattern: Term, replacement: Term, start: Term) -> Term:
    if (spelled := _in_duckdb(pattern)) and isinstance(replacement.value, str) and start.value == 1:
        pieces, text = _template(replacement.value, pattern.value), given(text, STRING)
        new = "".join(x.replace("\\", "\\\\") if isinstance(x, str) else f"\\{x}" for x in pieces)
        return derive(f"regexp_replace({text}, {spelled}, {quoted(new)}, 'g')", STRING, text)
    return by_row(_replaced, [STRING, STRING, STRING, INT], STRING)(text, pattern, replacement, start)


def _is_found(text: str, pattern: str) -> bool:
    return next(_matches(text, pattern), None) is not None


def _rlike(text: Term, pattern: Term) -> Term:
    if spelled := _in_duckdb(pattern):
        text = given(text, STRING)
        return derive(f"regexp_matches({text}, {spelled})", BOOLEAN, text)
    return by_row(_is_found, [STRING, STRING], BOOLEAN)(text, pattern)


def _first(text: str, pattern: str, group: int) -> str:
    found = next(_matches(text, pattern), None)
    return (found and found[_group(pattern, group)]) or ""


def _regexp_extract(text: Term, pattern: Term, group: Term) -> Term:
    if (spelled := _in_duckdb(pattern)) and isinstance(group.value, int):
        text = given(text, STRING)
        return derive(
            f"regexp_extract({text}, {spelled}, {_group(pattern.value, group.value)})", STRING, text
        )
    return by_row(_first, [STRING, STRING, INT], STRING)(text, pattern, group)


def _every(text: str, pattern: str, group: int) -> list[str]:
    return [found[_group(pattern, group)] or "" for found in _matches(text, pattern)]


def _count(text: str, pattern: str) -> int:
    return len(_every(text, pattern, 0))


def _whole_match(text: str, pattern: str) -> str | None:
    return _first(text, pattern, 0) or None


def _pieces(text: str, pattern: str, limit: int) -> list[str]:
    """Spark drops the last piece, which is empty, only for the empty pattern."""
    if not pattern and text:
        return list(text[:limit] if limit > 0 else text)
    cuts = (found.span() for found in _matches(text, pattern) if found.end())
    edges = [0, *(edge for cut in islice(cuts, limit - 1 if limit > 0 else None) for edge in cut), len(text)]
    return [text[start:stop] for start, stop in zip(edges[::2], edges[1::2])]


def _split(text: Term, pattern: Term, limit: Term) -> Term:
    if (spelled := _in_duckdb(pattern)) and isinstance(limit.value, int) and limit.value <= 0:
        text = given(text, STRING)
        return derive(f"string_split_regex({text}, {spelled})", _PIECES, text)
    return by_row(_pieces, [STRING, STRING, INT], _PIECES)(text, pattern, limit)


RULES: dict[str, Rule] = {
    "rlike": _rlike,
    "regexp_replace": _regexp_replace,
    "regexp_extract": _regexp_extract,
    "regexp_extract_all": by_row(_every, [STRING, STRING, INT], pa.list_(pa.field("element", STRING))),
    "regexp_count": by_row(_count, [STRING, STRING], INT, nullable=True),
    "regexp_substr": by_row(_whole_match, [STRING, STRING], STRING, nullable=True),
    "split": _split,
}
SYNONYMS = {"regexp": "rlike", "regexp_like": "rlike"}
DEFAULTS = {
    "regexp_extract": {2: 1},
    "regexp_extract_all": {2: 1},
    "regexp_replace": {3: 1},
    "split": {2: -1},
}
NAMES = {"rlike": "RLIKE({all})", "regexp": "REGEXP({all})", "regexp_like": "REGEXP_LIKE({all})"}
