"""A stage as a notebook shows it: what it holds, and the parameters that were chosen."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from firesteel.core.errors import NotAvailable, shown
from firesteel.core.markup import Html, cell, tag
from firesteel.ml.provenance.masking import masked_parameter

_MOST_STAGES = 100


def chosen_params(stage: Any) -> dict[str, Any]:
    """Those that differ from their defaults, by name."""
    values = sorted(getattr(stage, "_paramMap", {}).items(), key=lambda pair: pair[0].name)
    return {p.name: value for p, value in values if repr(value) != repr(stage._defaultParamMap.get(p))}


def safe_value(stage: Any, name: str, value: Any) -> Any:
    if is_stages(value) or hasattr(value, "_paramMap"):
        return value
    return masked_parameter(type(stage), name, value)


def is_stages(value: Any) -> bool:
    return isinstance(value, list) and any(hasattr(each, "_paramMap") for each in value)


def stage_html(stage: Any) -> str:
    return str(cell(tag("ul", _item(stage), style="list-style: none; padding: 0")))


def _item(stage: Any, role: str = "") -> Html:
    values, inside = [], []
    held = {
        name: vars(stage)[name] for name in ("stages", "bestModel") if name in getattr(stage, "__dict__", ())
    }
    held = {name: value for name, value in held.items() if not hasattr(value, "typeConverter")}
    for name, value in (chosen_params(stage) | held).items():
        if is_stages(value):
            more = [tag("p", f"and {len(value) - _MOST_STAGES:,} more")] * (len(value) > _MOST_STAGES)
            inside += [tag("ol", *map(_item, value[:_MOST_STAGES])), *more]
        elif hasattr(value, "_paramMap"):
            if name != "estimator" or "bestModel" not in held:  # The best model has the same stages.
                inside.append(tag("ul", _item(value, f"{name}: ")))
        elif name == "estimatorParamMaps":
            values.append(f"points={len(value):,}")
        else:
            values.append(f"{name}={shown(safe_value(stage, name, value), 300)}")
    title = tag("b", type(stage).__name__)
    return tag("li", role, title, " ", tag("span", ", ".join(values)), *inside, *_results(stage))


def _results(stage: Any) -> Iterator[Html]:
    if hasattr(type(stage), "bestParams"):
        with suppress(NotAvailable):
            table, best = stage.results._html(), stage.bestParams
            chosen = ", ".join(f"{name}={shown(value)}" for name, value in best.items())
            yield from (table, tag("p", f"Chosen: row {stage.bestIndex + 1}. {chosen}"))
