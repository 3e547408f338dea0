"""Java's patterns for dates and times, such as 'dd/MM/yyyy', cut into their parts."""

import re
from typing import NamedTuple

from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.sql.refusals import Unsupported
from firesteel.sql.settings import conf

PLAIN = "yyyy-MM-dd HH:mm:ss"
_MAX_LENGTH = 200  # Each part becomes SQL.


class Part(NamedTuple):
    """A run of one letter, a bracket of an optional section, or else plain text with no `letter`."""

    letter: str
    text: str


def policy() -> str:
    """LEGACY asks for the patterns of Spark 2, which are those of Java's SimpleDateFormat."""
    return str(conf.get("spark.sql.legacy.timeParserPolicy", "EXCEPTION")).upper()


def parts_of(pattern: str) -> list[Part]:
    if len(pattern) > _MAX_LENGTH:
        raise IllegalArgumentException(
            f"the pattern {shown(pattern)} is longer than {_MAX_LENGTH} characters. Shorten it."
        )
    parts, is_legacy = [], policy() == "LEGACY"
    for found in re.finditer(r"'((?:[^']|'')*)'|([A-Za-z])\2*|.", pattern, re.DOTALL):
        if found[1] is not None:
            parts.append(Part("", found[1].replace("''", "'") or "'"))
        elif found[0] == "'":
            raise IllegalArgumentException(f"the pattern {shown(pattern)} has a quote that is not closed.")
        else:
            parts.append(Part(found[2] or found[0] * (found[0] in "[]" and not is_legacy), found[0]))
    return parts


def refusal(part: Part, pattern: str) -> Exception:
    if part.letter == "Y":
        return IllegalArgumentException(
            f"Y in the pattern {shown(pattern)} is the week's year, which differs near New Year. Write y."
        )
    return Unsupported(f"{shown(part.text)} in the pattern {shown(pattern)}")
