"""What a pattern means, once its flags and spellings are resolved."""

from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Literal, TypeAlias

from firesteel.algorithms.text.patterns.characters import EVERY

ENDLESS = 2**31 - 1


@dataclass(frozen=True)
class Character:
    members: int


@dataclass(frozen=True)
class Series:
    parts: tuple["Node", ...]


@dataclass(frozen=True)
class Choice:
    parts: tuple["Node", ...]


@dataclass(frozen=True)
class Repeat:
    body: "Node"
    least: int
    most: int
    mode: Literal["greedy", "lazy", "possessive"] = "greedy"


@dataclass(frozen=True)
class Capture:
    body: "Node"
    number: int


@dataclass(frozen=True)
class Atomic:
    body: "Node"


@dataclass(frozen=True)
class Look:
    body: "Node"
    behind: bool = False
    negative: bool = False


@dataclass(frozen=True)
class Reference:
    """The text that a group captured."""

    number: int


@dataclass(frozen=True)
class Boundary:
    """Between a character of `word` and another. `marks` count as word where they follow one of `bases`."""

    word: int
    marks: int
    bases: int


Node: TypeAlias = Character | Series | Choice | Repeat | Capture | Atomic | Look | Reference | Boundary


def lengths(node: Node) -> tuple[int, int]:
    """The fewest and the most characters that it matches."""
    match node:
        case Character():
            return 1, 1
        case Series(parts):
            found = [lengths(part) for part in parts]
            return sum(least for least, _ in found), sum(most for _, most in found)
        case Choice(parts):
            found = [lengths(part) for part in parts]
            return min(least for least, _ in found), max(most for _, most in found)
        case Repeat(body, least, most):
            shortest, longest = lengths(body)
            return shortest * least, longest * most
        case Capture(body) | Atomic(body):
            return lengths(body)
    return 0, ENDLESS if isinstance(node, Reference) else 0


def openers(node: Node) -> int:
    """The characters with which a match that is not empty may begin."""
    match node:
        case Character(members):
            return members
        case Series(parts):
            end = next((place + 1 for place, part in enumerate(parts) if lengths(part)[0]), len(parts))
            return reduce(or_, map(openers, parts[:end]), 0)
        case Choice(parts):
            return reduce(or_, map(openers, parts))
        case Repeat(body) | Capture(body) | Atomic(body):
            return openers(body)
    return EVERY if isinstance(node, Reference) else 0
