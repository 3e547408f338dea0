"""A pattern in Java's syntax, spelled for another engine. Every class is written out, so none differs."""

import re
from functools import cache, lru_cache

from firesteel.algorithms.text.patterns import tree
from firesteel.algorithms.text.patterns.characters import EVERY, edges, span
from firesteel.algorithms.text.patterns.parser import parse, parse_with_names
from firesteel.algorithms.text.patterns.scanner import refuse

_SURROGATES = span(0xD800, 0xDFFF)
_MODES = {"greedy": "", "lazy": "?", "possessive": "+"}
# In characters, at all levels. A look-behind is written once for each of its lengths.
_MOST_SPELLED, _COST_OF_A_NODE = 20_000_000, 100
_MOST_MARKS = 3  # Python looks behind only by fixed lengths.


@lru_cache(256)
def for_python(pattern: str, only_ascii: bool = True) -> re.Pattern[str]:
    """In text of ASCII alone, Python's own word boundary is Java's, and far quicker than one spelled out."""
    root, numbers = parse_with_names(pattern)
    names = {number: name for name, number in numbers.items()}
    try:
        return re.compile(_spelled(pattern, root, "\\U{:08x}", names, only_ascii))
    except (re.error, OverflowError) as error:
        refuse(pattern, f"a part that Firesteel does not support here ({getattr(error, 'msg', error)})")


def for_re2(pattern: str) -> str | None:
    """None if RE2 lacks a part of it, or may find other matches than Java."""
    root = parse(pattern)
    return (
        _spelled(pattern, root, "\\x{{{:x}}}", {}) if tree.lengths(root)[0] and _suits_re2(root, 1) else None
    )


def _suits_re2(node: tree.Node, copies: int) -> bool:
    match node:
        case tree.Character(members):
            return bool(members & ~_SURROGATES)
        case tree.Series(parts) | tree.Choice(parts):
            return all(_suits_re2(part, copies) for part in parts)
        case tree.Capture(body, number):
            return number < 10 and _suits_re2(body, copies)
        case tree.Repeat(body, least, most, "greedy" | "lazy"):
            copies *= max(1, least if most == tree.ENDLESS else most)
            return copies <= 100 and tree.lengths(body)[0] > 0 and _suits_re2(body, copies)
    return False


def _spelled(
    pattern: str, root: tree.Node, escape: str, names: dict[int, str], only_ascii: bool = False
) -> str:
    written = 0
    classes: dict[int, str] = {}  # by identity, since hashing a class reads its million bits

    @cache
    def one_of(members: int) -> str:
        if members in (0, EVERY):
            return "(?s:.)" if members else "(?!)"
        is_negated = members.bit_length() == EVERY.bit_length()  # which Python compiles sooner
        points = edges(members ^ EVERY if is_negated else members).tolist()
        ranges = (f"{escape.format(a)}-{escape.format(b - 1)}" for a, b in zip(points[::2], points[1::2]))
        return f"[{'^' * is_negated}{''.join(ranges)}]"

    def spell(node: tree.Node) -> str:
        nonlocal written
        written += len(text := whole(node)) + _COST_OF_A_NODE
        if written > _MOST_SPELLED:
            refuse(pattern, "too many classes or look-behinds for Firesteel: split it")
        return text

    def whole(node: tree.Node) -> str:
        match node:
            case tree.Character(members):
                return classes.get(id(members)) or classes.setdefault(id(members), one_of(members))
            case tree.Series(parts):
                return "".join(map(spell, parts))
            case tree.Choice(parts):
                return f"(?:{'|'.join(map(spell, parts))})"
            case tree.Repeat(body, least, most, mode):
                return f"(?:{spell(body)}){{{least},{'' if most == tree.ENDLESS else most}}}{_MODES[mode]}"
            case tree.Capture(body, number):
                return f"({f'?P<{names[number]}>' if number in names else ''}{spell(body)})"
            case tree.Atomic(body):
                return f"(?>{spell(body)})"
            case tree.Reference(number):
                return f"(?:\\{number})"
            case tree.Look(body, behind, negative):
                ways = [f"(?<={spell(way)})" for way in _fixed_lengths(body)] if behind else [spell(body)]
                return f"(?{'!' if negative else '='}{'|'.join(ways)})"
            case tree.Boundary() if only_ascii:
                return r"\b"
            case tree.Boundary(word, marks, bases):
                accented = (f"(?<={one_of(bases)}{one_of(marks) * n})" for n in range(1, _MOST_MARKS + 1))
                in_word = f"(?<={one_of(word)})|(?<={one_of(marks)})(?:{'|'.join(accented)})"
                return f"(?:(?={in_word})(?!{one_of(word | marks)})|(?!{in_word})(?={one_of(word)}))"

    return spell(root)


def _fixed_lengths(node: tree.Node) -> list[tree.Node]:
    """The ways in which a look-behind can match, each of one length as far as that is easily had."""
    match node:
        case tree.Choice(parts):
            return [way for part in parts for way in _fixed_lengths(part)]
        case tree.Repeat(body, least, most, "greedy" | "lazy") if most - least <= 100:
            return [tree.Repeat(body, count, count) for count in range(least, most + 1)]
    return [node]
