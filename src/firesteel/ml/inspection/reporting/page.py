"""The report's HTML."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from firesteel.core.errors import StorageError
from firesteel.core.markup import Html, tag
from firesteel.ml.table import Table
from firesteel.store.atomic import drafting

# Every rule is scoped, since a notebook puts this into its own page.
_STYLE = """
.firesteel { font: 15px/1.5 system-ui, sans-serif; color: #1f2430; background: #fff; max-width: 1120px;
  margin: auto; padding: 8px 24px 24px; overflow-wrap: anywhere }
.firesteel h2 { font-size: 19px; margin: 28px 0 10px; border-bottom: 1px solid #d8dce3 }
.firesteel img { max-width: 100%; margin: 4px 8px 4px 0; vertical-align: top }
.firesteel table { border-collapse: collapse; font-size: 13px; margin: 8px 0 }
.firesteel th, .firesteel td { padding: 2px 12px; text-align: right; border-bottom: 1px solid #e6e9ee }
.firesteel small { display: block; color: #566070; font-size: 12px }
.firesteel .row { display: flex; flex-wrap: wrap; gap: 10px 8px; align-items: center; margin-bottom: 8px }
.firesteel .box { border: 1px solid #b9c0cc; border-radius: 6px; padding: 6px 12px; max-width: 230px }
.firesteel .learner { border-color: #0072b2; background: #eaf4fa }
.firesteel .number { font-size: 22px }
.firesteel .advice { border-left: 4px solid #e69f00; background: #fdf6e6; padding: 8px 12px }
"""
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def section(heading: str, *children: Html) -> Html:
    return tag("section", tag("h2", heading), *children)


def table(rows: Table, limit: int) -> Html:
    return rows._html(limit)


def figures(values: Mapping[str, float]) -> Html:
    def box(name: str, value: float) -> Html:
        text = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
        return tag("div", tag("small", name), tag("span", text, class_="number"), class_="box")

    return tag("div", *(box(name, value) for name, value in values.items()), class_="row")


class Report:
    """It displays itself in a notebook. `metrics` holds the figures that it shows."""

    def __init__(self, title: str, sections: Iterable[Html], metrics: Mapping[str, float]) -> None:
        self.title, self.metrics = title, dict(metrics)
        self._body = tag("div", tag("style", Html(_STYLE)), tag("h1", title), *sections, class_="firesteel")

    def __repr__(self) -> str:
        return f"Report({self.title!r}, {self.metrics})"

    def _repr_html_(self) -> str:
        return str(self._body)

    @property
    def html(self) -> str:
        """A whole page, which loads nothing and runs no script."""
        return (
            '<!doctype html><html lang="en"><head><meta charset="utf-8">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
            f"{tag('title', self.title)}</head><body>{self._body}</body></html>\n"
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        try:
            with drafting(Path(path).expanduser().resolve()) as draft:
                draft.write_text(self.html, encoding="utf-8", errors="replace")
        except OSError as error:
            raise StorageError(f"cannot save the report to {path}: {error.strerror}.") from error
