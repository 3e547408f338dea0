"""The manual's pages, parsed: their code, their links and their anchors."""

import itertools
import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@dataclass(frozen=True)
class Example:
    language: str
    code: str
    line: int  # of the page, where the fence opens
    output: str | None  # the plain block right below it


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@cache
def _tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


def examples(page):
    tokens = _tokens(page)
    return [
        Example(token.info, token.content, token.map[0] + 1, after.content if _is_plain(after) else None)
        for token, after in zip(tokens, [*tokens[1:], None])
        if token.type == "fence" and token.info
    ]


def _is_plain(token):
    return token is not None and token.type == "fence" and not token.info


def links(page):
    """The targets of its relative links and images."""
    parts = [part for token in _tokens(page) for part in token.children or ()]
    targets = [part.attrs.get("href") or part.attrs.get("src") for part in parts]
    return [target for target in targets if target and not re.match(r"\w+:", target)]


def anchors(page):
    """Its headings, as GitHub spells them in a link."""
    tokens, seen = _tokens(page), Counter()
    for opening, heading in itertools.pairwise(tokens):
        if opening.type == "heading_open":
            text = "".join(part.content for part in heading.children)
            seen[re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-")] += 1
    return {f"{name}-{repeat}" if repeat else name for name in seen for repeat in range(seen[name])}
