"""The small parts of Java's syntax: flags, escapes and character classes."""

import re
import unicodedata
from typing import NoReturn

from firesteel.algorithms.text.facts import POINTS
from firesteel.algorithms.text.patterns import characters
from firesteel.algorithms.text.patterns.characters import EVERY, span
from firesteel.core.errors import IllegalArgumentException, shown

_MAX_DEPTH, _MAX_LENGTH = 50, 100_000
_MAX_BITS = 1000 * POINTS  # A set has a bit for each code point up to its last, so `.` and [^a] have all.
_CONTROLS = {"a": 7, "e": 27, "f": 12, "n": 10, "r": 13, "t": 9, "v": 11}  # \v is one in a range only.


def refuse(pattern: str, fault: str) -> NoReturn:
    raise IllegalArgumentException(
        f"the pattern {shown(pattern)} has {fault[:200]}. Patterns use Java's syntax."
    )


def _unquoted(found: re.Match[str]) -> str:
    return found[0] if found[1] is None else "".join(f"\\x{{{ord(each):x}}}" for each in found[1])


class Scanner:
    def __init__(self, pattern: str) -> None:
        self.pattern, self.at, self.depth, self.flags = pattern, 0, 0, frozenset[str]()
        self.bits = 0
        if len(pattern) > _MAX_LENGTH:
            self.refuse(f"more than {_MAX_LENGTH:,} characters")
        self.text = re.sub(r"\\Q(.*?)(?:\\E|\Z)|\\.", _unquoted, pattern, flags=re.DOTALL)

    def refuse(self, fault: str) -> NoReturn:
        refuse(self.pattern, fault)

    def descend(self) -> None:
        self.depth += 1
        if self.depth > _MAX_DEPTH:
            self.refuse(f"groups or classes more than {_MAX_DEPTH} deep")

    def counted(self, members: int) -> int:
        self.bits += members.bit_length()
        if self.bits > _MAX_BITS:
            self.refuse("too many classes, anchors or characters beyond ASCII: split it")
        return members

    def read(self, expected: str) -> re.Match[str] | None:
        """Pass over what comes at once, if it fits this expression of Python's."""
        if found := re.compile(expected, re.DOTALL).match(self.text, self.at):
            self.at = found.end()
        return found

    def take(self, expected: str) -> re.Match[str] | None:
        """The same, after any blanks and comments that the flag x allows."""
        if "x" in self.flags:
            self.read(
                r"(?:[ \t-\r]|#[^\n]*)*" if "d" in self.flags else "(?:[ \t-\r]|#[^\n\r\x85\u2028\u2029]*)*"
            )
        return self.read(expected)

    def literal(self, first: int, last: int | None = None) -> int:
        members = span(first, first if last is None else last)
        if "i" not in self.flags:
            return members
        return characters.in_any_case(members, beyond_ascii="u" in self.flags, single=last is None)

    def named_set(self) -> int | None:
        """An escape such as \\d or \\P{Lu}."""
        if not (found := self.take(r"\\(?:([dhsvwDHSVW])|([pP])(?:\{([^}]*)\}|(.)))")):
            return None
        if found[1]:
            members = characters.shorthand(found[1].lower(), "U" in self.flags)
        else:
            name = found[3] or found[4] or ""
            members = characters.named(name, any_case="i" in self.flags, beyond_ascii="U" in self.flags)
        if not members:
            self.refuse(f"the property {found[0]}, which Firesteel does not know")
        return members ^ EVERY if found[0][1].isupper() else members

    def point(self) -> int:
        """One character, plain or escaped."""
        if not (found := self.take(".")):
            self.refuse("a [ that is not closed")
        if found[0] != "\\":
            return ord(found[0])
        if found := self.read(r"u([dD][89abAB][0-9a-fA-F]{2})\\u([dD][c-fC-F][0-9a-fA-F]{2})"):
            return ord(bytes.fromhex(found[1] + found[2]).decode("utf-16-be"))
        if found := self.read(r"x([0-9a-fA-F]{2})|x\{([0-9a-fA-F]+)\}|u([0-9a-fA-F]{4})"):
            if (point := int(found[1] or found[2] or found[3], 16)) >= POINTS:
                self.refuse(f"the escape \\{found[0]}, which is beyond Unicode")
            return point
        if found := self.read("0([0-3][0-7]{2}|[0-7]{1,2})"):
            return int(found[1], 8)
        if found := self.read("c(.)"):
            return ord(found[1]) ^ 64
        if found := self.read(r"N\{([^}]*)\}"):
            try:
                return ord(unicodedata.lookup(found[1].strip()))
            except (KeyError, TypeError):
                self.refuse(f"the unknown character \\{found[0]}")
        if found := self.read("[aefnrtv]|[^a-zA-Z0-9]"):
            return _CONTROLS.get(found[0], ord(found[0]))
        self.refuse(
            f"the escape \\{self.text[self.at : self.at + 1]}, which Firesteel does not support there"
        )

    def bracketed(self) -> int:
        """A class, after its opening bracket."""
        self.descend()
        negated = self.read(r"\^")
        members = self._union(first=True)
        while self.take("&&"):
            members &= self._union(first=False)
        self.take(r"\]")
        self.depth -= 1
        return members ^ EVERY if negated else members

    def _union(self, first: bool) -> int:
        if self.take("(?=&&)" if first else r"(?=[&\]])"):
            self.refuse("an && with nothing on one side")
        members = 0
        while True:  # A ] that comes first is an ordinary character.
            if (not first or "x" in self.flags) and self.take("&"):
                self.refuse("an & that Java reads oddly there: write \\&")
            members |= self.counted(self._item())
            if self.take(r"(?=\]|&&)"):
                return members

    def _item(self) -> int:
        if self.take(r"\["):
            return self.bracketed()
        if not self.take(r"(?=\\v-)") and (members := self.named_set()) is not None:
            return members
        first = self.point()
        if not self.take(r"-(?![\[\]])"):
            return self.literal(first)
        if (last := self.point()) < first:
            self.refuse("a range that runs backwards")
        return self.literal(first, last)
