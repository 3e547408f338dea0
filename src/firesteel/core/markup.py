"""HTML in which text stays text: `tag` escapes all that is not `Html` already."""

from collections.abc import Iterable, Sequence
from html import escape


class Html(str):
    """Text that is markup already."""


def tag(name: str, *children: object, **attributes: str) -> Html:
    listed = "".join(f' {key.rstrip("_")}="{escape(value)}"' for key, value in attributes.items())
    inside = "".join(each if isinstance(each, Html) else escape(str(each)) for each in children)
    return Html(f"<{name}{listed}>" + ("" if name == "img" else f"{inside}</{name}>"))


def grid(header: Sequence[object], rows: Iterable[Sequence[object]]) -> Html:
    def line(kind: str, cells: Sequence[object]) -> Html:
        return tag("tr", *(tag(kind, cell) for cell in cells))

    return tag("table", tag("thead", line("th", header)), tag("tbody", *(line("td", row) for row in rows)))


# No colour is set, so that a dark theme stays readable.
_STYLE = Html(
    ".firesteel-cell { overflow-x: auto } "
    ".firesteel-cell table { border-collapse: collapse; margin: 4px 0 } "
    ".firesteel-cell th, .firesteel-cell td { padding: 2px 10px; text-align: right; white-space: pre; "
    "border-bottom: 1px solid #8884 } "
    ".firesteel-cell small { font-weight: normal; opacity: .7 } "
    ".firesteel-cell li { margin: 3px 0; overflow-wrap: anywhere } "
    ".firesteel-cell li span { font-family: monospace; font-size: 90%; margin-left: 1em }"
)


def cell(*children: object) -> Html:
    """The output of a notebook's cell. Two of its classes keep dollar signs from being typeset."""
    return tag("div", tag("style", _STYLE), *children, class_="firesteel-cell tex2jax_ignore mathjax_ignore")
