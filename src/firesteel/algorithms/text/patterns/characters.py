"""Sets of characters. Each is a Python integer with one bit per code point."""

import re
from functools import cache, lru_cache, reduce
from operator import or_

import numpy as np

from firesteel.algorithms.text.facts import POINTS, case_table, ranges, unicode
from firesteel.core.arrays import Array

EVERY = (1 << POINTS) - 1


def span(first: int, last: int) -> int:
    return (2 << last) - (1 << first)


def listed(text: str) -> int:
    """From characters and ranges, such as "a-z_"."""
    found = re.findall(r"(.)(?:-(.))?", text, re.DOTALL)
    return reduce(or_, (span(ord(first), ord(last or first)) for first, last in found))


def edges(members: int) -> Array:
    """The code points at which its ranges start and stop."""
    return np.flatnonzero(_flags(members ^ members << 1, 1))


def _flags(members: int, least: int) -> Array:
    packed = members.to_bytes(max(members.bit_length(), least) // 8 + 1, "little")
    return np.unpackbits(np.frombuffer(packed, np.uint8), bitorder="little").view(bool)


def _of_flags(flags: Array) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


@cache
def _stored(section: str, name: str) -> int:
    flags = np.zeros(POINTS, bool)
    for start, stop in ranges(section, name):
        flags[start:stop] = True
    return _of_flags(flags)


def categories(names: str) -> int:
    """From names such as "L Nd"."""
    found = (name for name in unicode()["category"] if name.startswith(tuple(names.split())))
    return reduce(or_, (_stored("category", name) for name in found))


@lru_cache(256)
def in_any_case(members: int, *, beyond_ascii: bool, single: bool) -> int:
    """What a single character, or a range, matches when case is ignored."""
    if not beyond_ascii:
        return members | (members & listed("A-Z")) << 32 | (members & listed("a-z")) >> 32
    upper = case_table("upper")
    folded, flags = case_table("lower")[upper], _flags(members, len(upper))
    if not single:
        return members | _of_flags(flags[upper] | flags[folded])
    point = members.bit_length() - 1
    has_cases = point < len(upper) and upper[point] != folded[point]
    return members | _of_flags(folded == folded[point]) if has_cases else members


_POSIX = {
    "Lower": "a-z",
    "Upper": "A-Z",
    "Alpha": "a-zA-Z",
    "Digit": "0-9",
    "Alnum": "a-zA-Z0-9",
    "Punct": "!-/:-@[-`{-~",
    "Graph": "!-~",
    "Print": " -~",
    "Blank": " \t",
    "Cntrl": "\0-\x1f\x7f",
    "XDigit": "0-9a-fA-F",
    "Space": " \t-\r",
}
_PLAIN = {**_POSIX, "ASCII": "\0-\x7f", "L1": "\0-\xff", "all": "\0-\U0010ffff"}
_UNIONS = {"LC": "Lu Ll Lt", "LD": "L Nd", "javaLetter": "L", "javaDigit": "Nd", "javaSpaceChar": "Z"}
_UNIONS |= {"javaLetterOrDigit": "L Nd", "javaISOControl": "Cc"}
_JAVA = ("javaLowerCase", "javaUpperCase", "javaTitleCase", "javaAlphabetic", "javaIdeographic")


def shorthand(letter: str, beyond_ascii: bool) -> int:
    """The set of \\d, \\h, \\s, \\v or \\w."""
    if beyond_ascii and (name := {"d": "DIGIT", "s": "SPACE", "w": "WORD"}.get(letter)):
        return _binary(name, False)
    blanks = " \t\xa0\u1680\u180e\u2000-\u200a\u202f\u205f\u3000"
    return listed(
        {"d": "0-9", "h": blanks, "s": " \t-\r", "v": "\n-\r\x85\u2028\u2029", "w": "a-zA-Z0-9_"}[letter]
    )


def named(name: str, *, any_case: bool, beyond_ascii: bool) -> int:
    """The set of \\p{name}, or 0 if there is none."""
    key, equals, value = name.partition("=")
    if equals and key.lower() in ("gc", "general_category"):
        return _general(value, any_case)
    if equals:
        section = {"sc": "script", "blk": "block"}.get(key.lower(), key.lower())
        return _area(section, value) if section in ("script", "block") else 0
    if name.startswith("In"):
        return _area("block", name[2:])
    if name.startswith("Is"):
        return (
            _binary(name[2:].upper(), any_case) or _general(name[2:], any_case) or _area("script", name[2:])
        )
    if beyond_ascii and name.upper() in map(str.upper, _POSIX):
        return _binary(name.upper(), any_case)
    return _general(name, any_case)


def _area(section: str, name: str) -> int:
    wanted = re.sub("[ _-]", "", name.upper())
    return next((_stored(section, each) for each in unicode()[section] if each.replace("_", "") == wanted), 0)


def _general(name: str, any_case: bool) -> int:
    if any_case:
        name = {"Lu": "LC", "Ll": "LC", "Lt": "LC", "Lower": "Alpha", "Upper": "Alpha"}.get(name, name)
    if name in _PLAIN:
        return listed(_PLAIN[name])
    if name in _UNIONS or name in unicode()["category"] or name in list("CLMNPSZ"):
        return categories(_UNIONS.get(name, name))
    if name == "javaWhitespace":
        return categories("Z") & ~listed("\xa0\u2007\u202f") | listed("\t-\r\x1c-\x1f")
    return _binary(name[4:].upper(), any_case) if name in _JAVA else 0


def _binary(name: str, any_case: bool) -> int:
    """Unicode's own properties, and its versions of the POSIX classes."""
    match name.replace("_", ""):
        case "LOWER" | "LOWERCASE" | "UPPER" | "UPPERCASE" | "TITLECASE" if any_case:
            return _stored("binary", "Lowercase") | _stored("binary", "Uppercase") | categories("Lt")
        case "LOWER" | "LOWERCASE" | "UPPER" | "UPPERCASE":
            return _stored("binary", f"{name[:5].title()}case")
        case "ALPHA" | "ALPHABETIC":
            return _stored("binary", "Alphabetic")
        case "IDEOGRAPHIC":
            return _stored("binary", "Ideographic")
        case "ALNUM":
            return _stored("binary", "Alphabetic") | categories("Nd")
        case "WORD":
            return _stored("binary", "Alphabetic") | categories("M Nd Pc") | listed("\u200c\u200d")
        case "SPACE" | "WHITESPACE":
            return categories("Z") | listed("\t-\r\x85")
        case "BLANK":
            return categories("Zs") | listed("\t")
        case "XDIGIT" | "HEXDIGIT":
            return categories("Nd") | listed("a-fA-F\uff21-\uff26\uff41-\uff46")
        case "GRAPH":
            return EVERY ^ categories("Z Cc Cs Cn")
        case "PRINT":
            return EVERY ^ categories("Zl Zp Cc Cs Cn")
        case "ASSIGNED":
            return EVERY ^ categories("Cn")
    plain = {"LETTER": "L", "DIGIT": "Nd", "TITLECASE": "Lt", "PUNCT": "P", "PUNCTUATION": "P"}
    plain |= {"CNTRL": "Cc", "CONTROL": "Cc"}
    return categories(plain[name]) if name in plain else 0
