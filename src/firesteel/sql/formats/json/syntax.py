"""JSON values from text. Python's decoder reads them, once Spark's looser forms are respelled."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from firesteel.sql.formats.json.nesting import DEEPEST, is_too_deep
from firesteel.sql.formats.json.options import JsonOptions

_TOO_DEEP = f"Nested more than {DEEPEST} deep"
_GAP = re.compile(r"[ \t\n]*+(?:,[ \t\n]*+)?")
_SPACE = re.compile(r"[ \t\n]*+")
_TOKEN = re.compile(
    r"""(?P<double>"(?:[^"\\]++|\\.)*+")|(?P<single>'(?:[^'\\]++|\\.)*+')|(?P<comment>//[^\n]*|/\*.*?\*/)"""
    r"|(?P<name>[\w$]++(?=\s*:))|(?P<zeros>(?<![\w.])0+(?=\d))|(?P<comma>,(?=\s*[]}]))|(?P<infinity>\+?INF\b|\+Infinity)",
    re.DOTALL,
)


class Syntax:
    def __init__(self, options: JsonOptions, exact_fractions: bool) -> None:
        self.options = options
        self.decoder = json.JSONDecoder(
            strict=not options.allows(options.allowUnquotedControlChars),
            parse_float=Decimal if exact_fractions else None,
            parse_constant=None if options.allowNonNumericNumbers else int,
        )

    def values(self, text: str) -> list[dict[str, Any]]:
        """Raises ValueError if the text is malformed."""
        try:
            return [value for _, _, value in self.objects(text)]
        except ValueError:
            return [value for _, _, value in self.objects(self.respelled(text))]

    def objects(self, text: str) -> Iterator[tuple[int, int, dict[str, Any]]]:
        """Each with its start and end. Those in an array count singly."""
        at, in_array = _after(_SPACE, text, 0), False
        while at < len(text) or in_array:
            if text.startswith("]" if in_array else "[", at):
                in_array = not in_array
                at = _after(_SPACE if in_array else _GAP, text, at + 1)
                continue
            if not text.startswith("{", at):
                raise json.JSONDecodeError("Expecting an object", text, at)
            try:
                value, end = self.decoder.raw_decode(text, at)
            except RecursionError:
                raise json.JSONDecodeError(_TOO_DEEP, text, at) from None
            if end - at > 2 * DEEPEST and is_too_deep(text[at:end].replace("\n", " ").encode()):
                raise json.JSONDecodeError(_TOO_DEEP, text, at)
            yield at, end, value
            at = _after(_GAP, text, end)

    def respelled(self, text: str) -> str:
        """Every line keeps its number."""
        return _TOKEN.sub(self._token, text)

    def _token(self, match: re.Match[str]) -> str:
        options, token = self.options, match[0]
        match match.lastgroup:
            case "single" if not options.allowSingleQuotes:
                return token
            case "single" | "double":
                return '"' + re.sub(r'(?s)\\u|\\.|"', self._escape, token[1:-1]) + '"'
            case "comment" if options.allows(options.allowComments):
                return " " + "\n" * token.count("\n")
            case "name" if options.allows(options.allowUnquotedFieldNames):
                return f'"{token}"'
            case "zeros" if options.allowNumericLeadingZeros:
                return ""
            case "comma" if options.allows(None):
                return ""
            case "infinity":
                return "Infinity"
        return token

    def _escape(self, match: re.Match[str]) -> str:
        char = match[0][-1]
        if char in '"\\/bfnrtu':
            return "\\" + char
        is_allowed = self.options.allowBackslashEscapingAnyCharacter or (
            char == "'" and self.options.allowSingleQuotes
        )
        return char if is_allowed else match[0]


def _after(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    return match.end() if match else at
