"""Functions of text."""

from collections.abc import Callable
from itertools import pairwise

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.types import is_list

from firesteel.core.errors import AnalysisException, shown
from firesteel.sql.expressions.casts import given
from firesteel.sql.expressions.conversions import BINARY
from firesteel.sql.expressions.literals import literal
from firesteel.sql.expressions.python_terms import in_python, usually
from firesteel.sql.expressions.terms import BOOLEAN, INT, LONG, STRING, Term, derive
from firesteel.sql.plan.duck import quoted
from firesteel.sql.rules import arrays
from firesteel.sql.rules.base import Rule, by_row, templated

_SOUNDS = dict(zip("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123012-02245501262301-202"))


def _concat(first: Term, *rest: Term) -> Term:
    parts = [first, *rest]
    if any(is_list(part.type) for part in parts):
        return arrays.concat(*parts)
    kind = BINARY if all(part.type == BINARY for part in parts) else STRING
    return templated(" || ".join(["{}"] * len(parts)), [kind] * len(parts), kind)(*parts)


def _concat_ws(separator: Term, *parts: Term) -> Term:
    def text(x: Term) -> Term:
        if not is_list(x.type):
            return given(x, STRING)
        joined = arrays.joined(x, separator)
        return derive(f"CASE WHEN list_count({x}) > 0 THEN {joined} END", STRING, x, joined)

    terms = [given(separator, STRING), *map(text, parts or [literal(None)])]
    return derive(f"concat_ws({', '.join(map(str, terms))})", STRING, *terms, nullable=separator.nullable)


def _substring(text: Term, start: Term, length: Term) -> Term:
    first = "(CASE WHEN {1} > 0 THEN {1} WHEN {1} < 0 THEN length({0}) + {1} + 1 WHEN {1} = 0 THEN 1 END)"
    count = f"least(greatest({{2}}::BIGINT + least({first} - 1, 0), 0), length({{0}}))"
    part = f"substring({{0}}, greatest({first}, 1), {count})"
    template = f"CASE WHEN {{1}}::BIGINT + {{2}} IS NOT NULL THEN {part} END"
    return templated(template, [STRING, INT, INT], STRING)(text, start, length)


def _recased(method: Callable[[str], str]) -> Rule:
    """DuckDB maps one letter to one letter, while Spark makes 'SS' of 'ß'."""

    def run(values: pa.Array) -> pa.Array:
        is_foreign = pc.invert(pc.string_is_ascii(values)).fill_null(False)
        foreign = pa.array(map(method, values.filter(is_foreign).to_pylist()), STRING)
        return pc.replace_with_mask(
            pc.call_function(f"ascii_{method.__name__}", [values]), is_foreign, foreign
        )

    def rule(text: Term) -> Term:
        text, name = given(text, STRING).stored(), method.__name__
        return usually(
            f"{name}({text})", f"strlen({text}) = length({text})", in_python(text, name, run, STRING), text
        )

    return rule


def _initcap(text: str) -> str:
    words = text.lower().split(" ")
    return " ".join(word[0].title() + word[1:] if len(word[:1].title()) == 1 else word for word in words)


def _trim(function: str) -> Rule:
    """As in Spark, the characters to take off come first."""

    def rule(first: Term, text: Term | None = None) -> Term:
        arguments = (first, literal(" ")) if text is None else (text, first)
        return templated(function + "({0}, {1})", [STRING, STRING], STRING)(*arguments)

    return rule


def _trim_name(function: str, side: str) -> Callable[..., str]:
    return lambda *x: f"{function}({x[0]})" if len(x) == 1 else f"TRIM({side} {x[0]} FROM {x[1]})"


def _pad(function: str) -> Rule:
    size = "CASE WHEN {1} < 0 THEN 0 ELSE {1} END"
    sql = f"CASE WHEN {{2}} = '' THEN left({{0}}, {size}) ELSE {function}({{0}}, {size}, {{2}}) END"
    return templated(sql, [STRING, INT, STRING], STRING)


def _like(text: Term, pattern: Term, escape: Term) -> Term:
    if len(sign := escape.constant(str, "the escape character")) != 1:
        raise AnalysisException(f"the escape character is {shown(sign)}. Pass one character.")
    text, pattern = given(text, STRING), given(pattern, STRING)
    return derive(f"{text} LIKE {pattern} ESCAPE {quoted(sign)}", BOOLEAN, text, pattern)


def _length(x: Term) -> Term:
    return _octets(x) if x.type == BINARY else templated("length({0})", [STRING], INT)(x)


def _reverse(x: Term) -> Term:
    if is_list(x.type):
        return arrays.reverse(x)
    return in_python(given(x, STRING), "reverse", pc.utf8_reverse, STRING)


def _up_to(text: str, separator: str, count: int) -> str:
    """Separators may overlap, as in 'aaa'."""
    if count < 0:
        return _up_to(text[::-1], separator[::-1], -count)[::-1]
    end = -1
    for _ in range(count if separator else 0):
        if (end := text.find(separator, end + 1)) < 0:
            return text
    return text[: max(end, 0)]


def _split_part(text: str, separator: str, place: int) -> str:
    if not place:
        raise AnalysisException("the part for split_part is 0. The first is 1, and the last -1.")
    parts = text.split(separator) if separator else [text]
    return parts[place - (place > 0)] if abs(place) <= len(parts) else ""


def _soundex(text: str) -> str:
    sounds = [_SOUNDS.get(letter.upper(), "0") if letter.isascii() else "0" for letter in text]
    if not (text[:1].isascii() and text[:1].isalpha()):
        return text
    heard = sounds[:1] + [sound for sound in sounds[1:] if sound != "-"]  # H and W part nothing.
    digits = "".join(sound for last, sound in pairwise(heard) if sound not in (last, "0"))
    return (text[0].upper() + digits + "000")[:4]


def _levenshtein(a: Term, b: Term, most: Term | None = None) -> Term:
    distance = templated("levenshtein({0}, {1})", [STRING, STRING], INT)(a, b)
    within = templated("CASE WHEN {0} > {1} THEN -1 WHEN {0} <= {1} THEN {0} END", [INT, INT], INT)
    return distance if most is None else within(distance, most)


def _overlay(text: Term, new: Term, start: Term, length: Term) -> Term:
    before = templated("{0} - 1", [INT], INT)(start)
    end = templated("{0} + CASE WHEN {1} < 0 THEN length({2}) ELSE {1} END", [INT, INT, STRING], INT)
    after = _substring(text, end(start, length, new), literal(2**31 - 1))
    return _concat(_substring(text, literal(1), before), new, after)


_octets = templated("octet_length({0})", [BINARY], INT)
_lower = _recased(str.lower)
_LOCATE = (
    "CASE WHEN {2} IS NULL THEN 0 WHEN {0} || {1} IS NULL THEN NULL WHEN {2} < 1 THEN 0 WHEN {0} = '' THEN 1 "
    "ELSE coalesce(nullif(instr(substring({1}, {2}), {0}), 0) + {2} - 1, 0) END"
)

RULES: dict[str, Rule] = {
    "length": _length,
    "octet_length": _octets,
    "bit_length": templated("8 * octet_length({0})", [BINARY], INT),
    "lower": _lower,
    "upper": _recased(str.upper),
    "initcap": by_row(_initcap, [STRING], STRING),
    "trim": _trim("trim"),
    "ltrim": _trim("ltrim"),
    "rtrim": _trim("rtrim"),
    "btrim": lambda text, characters=None: _trim("trim")(*filter(None, [characters, text])),
    "lpad": _pad("lpad"),
    "rpad": _pad("rpad"),
    "concat": _concat,
    "concat_ws": _concat_ws,
    "repeat": templated("repeat({0}, {1})", [STRING, INT], STRING),
    "reverse": _reverse,
    "substring": _substring,
    "left": lambda text, length: _substring(text, literal(1), length),
    "right": templated("right({0}, greatest({1}, 0 * {1}))", [STRING, INT], STRING, nullable=True),
    "substring_index": by_row(_up_to, [STRING, STRING, INT], STRING),
    "split_part": by_row(_split_part, [STRING, STRING, INT], STRING),
    "overlay": _overlay,
    "replace": templated("replace({0}, {1}, {2})", [STRING] * 3, STRING),
    "translate": templated("translate({0}, {1}, {2})", [STRING] * 3, STRING),
    "instr": templated("instr({0}, {1})", [STRING] * 2, INT),
    "locate": templated(_LOCATE, [STRING, STRING, INT], INT),
    "contains": templated("contains({0}, {1})", [STRING] * 2, BOOLEAN),
    "startswith": templated("starts_with({0}, {1})", [STRING] * 2, BOOLEAN),
    "endswith": templated("ends_with({0}, {1})", [STRING] * 2, BOOLEAN),
    "like": _like,
    "ilike": lambda text, pattern, escape: _like(_lower(text), _lower(pattern), escape),
    "levenshtein": _levenshtein,
    "soundex": by_row(_soundex, [STRING], STRING),
    "ascii": templated("ascii({0})", [STRING], INT),
    "chr": templated("CASE WHEN {0} < 0 THEN '' ELSE chr(CAST({0} & 255 AS INTEGER)) END", [LONG], STRING),
}
SYNONYMS = {
    "char": "chr",
    "char_length": "length",
    "character_length": "length",
    "lcase": "lower",
    "len": "length",
    "position": "locate",
    "substr": "substring",
    "ucase": "upper",
}
DEFAULTS = {
    "ilike": {2: "\\"},
    "like": {2: "\\"},
    "locate": {2: 1},
    "lpad": {2: " "},
    "overlay": {3: -1},
    "replace": {2: ""},
    "rpad": {2: " "},
    "substring": {2: 2**31 - 1},
}
NAMES = {
    "like": "{0} LIKE {1}",
    "ilike": "ilike({0}, {1})",
    "trim": _trim_name("trim", "BOTH"),
    "ltrim": _trim_name("ltrim", "LEADING"),
    "rtrim": _trim_name("rtrim", "TRAILING"),
}
