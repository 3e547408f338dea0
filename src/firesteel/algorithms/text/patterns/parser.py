"""From a pattern in Java's syntax to its tree."""

from typing import Literal

from firesteel.algorithms.text.patterns.characters import EVERY, categories, listed, shorthand
from firesteel.algorithms.text.patterns.scanner import Scanner
from firesteel.algorithms.text.patterns.tree import (
    ENDLESS,
    Atomic,
    Boundary,
    Capture,
    Character,
    Choice,
    Look,
    Node,
    Reference,
    Repeat,
    Series,
    lengths,
    openers,
)

_MODES: dict[str, Literal["greedy", "lazy", "possessive"]] = {"": "greedy", "?": "lazy", "+": "possessive"}

# Anchors, spelled in simpler syntax. `\r\n` is one end of a line, and under the flag d only `\n` is one.
_START, _END = r"(?<!(?s:.))", r"(?!(?s:.))"
_LINE_END = r"(?:\r\n|(?<!\r)\n|[\r\x85\u2028\u2029])"
_BREAK = Choice(
    (Series((Character(listed("\r")), Character(listed("\n")))), Character(shorthand("v", False)))
)


def parse(pattern: str) -> Node:
    return parse_with_names(pattern)[0]


def parse_with_names(pattern: str) -> tuple[Node, dict[str, int]]:
    """Also the number of each group that has a name."""
    parser = _Parser(pattern)
    tree = parser.choice()
    if parser.at < len(parser.text):
        parser.refuse("a ) that closes nothing")
    return tree, parser.names


def _count(digits: str) -> int:
    """Its first digits say whether it is too large, and `int` refuses thousands."""
    return int(digits.lstrip("0")[:11] or 0)


def _is_rigid(node: Node) -> bool:
    """Whether Java believes that it can match in one way only."""
    match node:
        case Series(parts):
            return all(map(_is_rigid, parts))
        case Repeat(body, least, most):
            return least == most and _is_rigid(body)
        case Capture(body) | Atomic(body):
            return _is_rigid(body)
    return node is _BREAK or not isinstance(node, Choice)


class _Parser(Scanner):
    def __init__(self, pattern: str) -> None:
        super().__init__(pattern)
        self.groups, self.names, self.has_break = 0, dict[str, int](), r"\R" in self.text

    def choice(self) -> Node:
        parts = [self._series()]
        while self.take(r"\|"):
            parts.append(self._series())
        if len(parts) == 1:
            return parts[0]
        choice = Choice(tuple(parts))
        return Character(openers(choice)) if all(isinstance(part, Character) for part in parts) else choice

    def _series(self) -> Node:
        parts = []
        while not self.take(r"(?=[|)]|\Z)"):
            if found := self.take(r"\(\?([a-zA-Z]*)(?:-([a-zA-Z]*))?\)"):
                self._set_flags(found[1], found[2] or "")
            else:
                parts.append(self._repeated())
        return parts[0] if len(parts) == 1 else Series(tuple(parts))

    def _set_flags(self, on: str, off: str) -> None:
        if unknown := set(on + off) - set("dimsuxU"):
            self.refuse(f"the flag {min(unknown)}, which Firesteel does not support")
        self.flags = (self.flags | set(on.replace("U", "Uu"))) - set(off.replace("U", "Uu"))

    def _repeated(self) -> Node:
        grouped, body = self.take(r"(?=\()"), self._atom()
        if not (found := self.take(r"[?*+]|\{([0-9]+)(,?)([0-9]*)\}")):
            return body
        if found[1]:
            least = _count(found[1])
            most = _count(found[3]) if found[3] else ENDLESS if found[2] else least
        else:
            least, most = int(found[0] == "+"), 1 if found[0] == "?" else ENDLESS
        if not least <= most <= ENDLESS:
            self.refuse(f"the impossible count {found[0][:30]}")
        if self.has_break and _is_rigid(body) and not ((least, most) == (0, 1) and grouped):
            body = Atomic(body)  # Java never goes back into such a round, to take \r without its \n.
        mode = self.take("[?+]")
        return Repeat(body, least, most, _MODES[mode[0] if mode else ""])

    def _atom(self) -> Node:
        if found := self.take(r"[?*+{]"):
            self.refuse(f"a {found[0]} that repeats nothing: write \\{found[0]} for the character")
        if found := self.take(r"\\b\{g\}|\\[GX]"):
            self.refuse(f"{found[0]}, which Firesteel does not support")
        if self.take(r"\("):
            return self._group()
        if self.take(r"\["):
            return Character(self.counted(self.bracketed()))
        if self.take(r"\."):
            ends = "\n" if "d" in self.flags else "\n\r\x85\u2028\u2029"
            return Character(self.counted(EVERY if "s" in self.flags else EVERY ^ listed(ends)))
        if self.take(r"\\R"):
            return _BREAK
        if found := self.take(r"[$^]|\\[AzZ]"):
            self.counted(EVERY)
            return parse(self._anchor(found[0]))
        if found := self.take(r"\\[bB]"):
            return self._boundary() if found[0] == r"\b" else Look(self._boundary(), negative=True)
        if found := self.take(r"\\([1-9])|\\k<([a-zA-Z0-9]+)>"):
            return self._reference(int(found[1] or self.names.get(found[2], 0)))
        members = self.named_set()
        return Character(self.counted(self.literal(self.point()) if members is None else members))

    def _anchor(self, sign: str) -> str:
        line_end = r"\n" if "d" in self.flags else _LINE_END
        if sign == "^" and "m" in self.flags:
            after = r"(?<=\n)" if "d" in self.flags else r"(?<=[\n\x85\u2028\u2029])|(?<=\r)(?!\n)"
            return f"(?=(?:{_START}|{after})(?s:.))"
        if sign == "$" and "m" in self.flags:
            return f"(?={line_end}|{_END})"
        return f"(?={line_end}?{_END})" if sign in ("$", r"\Z") else _END if sign == r"\z" else _START

    def _boundary(self) -> Boundary:
        """Up to Java 18, it knows all letters even where \\w knows only ASCII."""
        bases = categories("L Nd")
        word = shorthand("w", True) if "U" in self.flags else bases | listed("_")
        return Boundary(self.counted(word), categories("Mn"), bases)

    def _reference(self, number: int) -> Reference:
        while digit := self.read("(?=([0-9]))"):
            if 10 * number + int(digit[1]) > self.groups:
                break
            number, self.at = 10 * number + int(digit[1]), self.at + 1
        if not number:
            self.refuse("a reference to a name that no earlier group has")
        if "i" in self.flags:
            self.refuse("a back reference under the flag i, which Firesteel does not support")
        return Reference(number)

    def _group(self) -> Node:
        outer, number = self.flags, 0
        self.descend()
        if sign := self.take(r"\?(<?[=!]|>)"):
            pass
        elif found := self.take(r"\?([a-zA-Z]*)(?:-([a-zA-Z]*))?:"):
            self._set_flags(found[1], found[2] or "")
        elif found := self.take(r"\?<([a-zA-Z][a-zA-Z0-9]*)>|(?!\?)"):
            self.groups = number = self.groups + 1
            if found[1] and self.names.setdefault(found[1], number) != number:
                self.refuse(f"two groups named {found[1]}")
        else:
            self.refuse(f"a group that begins ({self.text[self.at : self.at + 2]}, which Java lacks")
        body = self.choice()
        if not self.take(r"\)"):
            self.refuse("a ( that is not closed")
        self.flags, self.depth = outer, self.depth - 1
        if not sign:
            return Capture(body, number) if number else body
        if "<" in sign[1] and lengths(body)[1] >= ENDLESS:
            self.refuse("a look-behind of unbounded length: give it a limit, such as {1,20}")
        return Atomic(body) if sign[1] == ">" else Look(body, "<" in sign[1], "!" in sign[1])
