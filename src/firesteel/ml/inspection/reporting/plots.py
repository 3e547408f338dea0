"""The report's pictures. They are drawn without pyplot, so a notebook's own figures are left alone."""

import base64
import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from firesteel.core.arrays import Array
from firesteel.core.markup import Html, tag

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#333333", "#f0e442"]
GUIDE: dict[str, Any] = {"color": "#8a93a1", "linewidth": 0.8, "linestyle": "--"}
_SETTINGS: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "axes.formatter.useoffset": False,
    "font.size": 8.5,
    "legend.frameon": False,
    "svg.fonttype": "none",  # The browser has fonts for every alphabet.
    "svg.hashsalt": "firesteel",
    "text.parse_math": False,  # A name with two dollar signs is no formula.
}


@contextmanager
def style() -> Iterator[None]:
    from matplotlib.style import context

    with context(["default", _SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+")
        yield


def short(name: object, limit: int = 32) -> str:
    """XML cannot hold control characters."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[1 - limit // 2 :]}"


def axes(title: str, x: str = "", y: str = "", size: tuple[float, float] = (3.6, 3.1)) -> Axes:
    return Figure(size, layout="constrained").add_subplot(
        title=title, xlabel=short(x, 60), ylabel=short(y, 60)
    )


def picture(drawn: Axes) -> Html:
    """As an image, an SVG can neither run scripts nor clash with the ids of another."""
    figure: Any = drawn.figure
    figure.savefig(file := io.BytesIO(), format="svg", metadata={"Date": None, "Creator": None}, dpi=150)
    source = f"data:image/svg+xml;base64,{base64.b64encode(file.getvalue()).decode()}"
    return tag("img", src=source, alt=drawn.get_title())


def legend(drawn: Axes, marks: Sequence[Any], names: Sequence[object]) -> None:
    # Matplotlib would leave out a name that starts with an underscore.
    drawn.legend(marks, [f" {short(name, 24)}" for name in names])


def curves(
    drawn: Axes, lines: Mapping[str, tuple[Array, Array]], *, diagonal: bool, marker: str = ""
) -> Html:
    if diagonal:
        drawn.axline((0, 0), slope=1, **GUIDE)
    marks = [drawn.plot(x, y, marker=marker, markersize=3.5)[0] for x, y in lines.values()]
    drawn.set(xlim=(0, None), ylim=(0, None))
    legend(drawn, marks, list(lines))
    return picture(drawn)


def bars(title: str, x: str, names: Sequence[object], values: Sequence[float] | Array) -> Html:
    drawn = axes(title, x, size=(5.3, 1 + 0.21 * len(names)))
    drawn.barh(range(len(names)), values)
    drawn.set_yticks(range(len(names)), list(map(short, names)))
    drawn.set_ylim(len(names) - 0.4, -0.6)
    return picture(drawn)


def grid(
    drawn: Axes, shades: Array, cells: Array, form: str, rows: Sequence[object], columns: Sequence[object]
) -> Html:
    """Shades run from -1 (blue) through 0 (white) to 1 (red)."""
    drawn.pcolormesh(shades, cmap="RdBu_r", vmin=-1, vmax=1, edgecolor="white")
    for (row, column), value in np.ndenumerate(cells):
        colour = "white" if abs(shades[row, column]) > 0.6 else "black"
        drawn.text(column + 0.5, row + 0.5, format(value, form), ha="center", va="center", color=colour)
    names = [short(name, 18) for name in columns]
    slant: dict[str, Any] = {"rotation": 40, "ha": "right"} if max(map(len, names)) > 7 else {}
    drawn.set_xticks(np.arange(len(columns)) + 0.5, names, **slant)
    drawn.set_yticks(np.arange(len(rows)) + 0.5, [short(name, 24) for name in rows])
    drawn.invert_yaxis()
    drawn.spines[:].set_visible(False)
    return picture(drawn)
