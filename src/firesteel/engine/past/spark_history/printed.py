"""A printed plan as a history. Printing takes one call, where a walk takes several for each node."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from firesteel.core.history import History
from firesteel.core.provenance import MEMORY, Source

_NODE = re.compile(r"([ :]*)[+:]- ['!]?(\w+)(.*)")
_OURS = re.compile(r" isnotnull\(firesteel[_ ]| true$")
_NO_TABLE = ("LocalRelation", "Range", "OneRowRelation")
_PLAIN = {
    "Union": "union",
    "Aggregate": "aggregate",
    "Deduplicate": "dropDuplicates",
    "Distinct": "dropDuplicates",
}
_JOINS = {"Except": "anti", "Intersect": "semi"}


class Node(NamedTuple):
    number: int  # as Spark's `plan.p(number)` counts
    depth: int
    kind: str
    text: str


def nodes_of(plan: str) -> list[Node]:
    found = filter(None, map(_NODE.match, ("+- " + plan.replace("\n", "\n   ")).split("\n")))
    return [Node(number, len(each[1]) // 3, each[2], each[3]) for number, each in enumerate(found)]


def leaves_of(nodes: Sequence[Node]) -> list[Node]:
    """Without the references to a WITH clause's tables, which are elsewhere in the plan."""
    depths = [node.depth for node in nodes[1:]] + [0]
    return [
        node for node, after in zip(nodes, depths) if after <= node.depth and node.kind != "CTERelationRef"
    ]


def plain_source(leaf: Node) -> Source:
    """Of a leaf that is no table and no files."""
    if leaf.kind in _NO_TABLE:
        return MEMORY
    return Source(
        "unknown", note="an RDD, a list or a checkpoint" if leaf.kind == "LogicalRDD" else leaf.kind
    )


def steps_of(nodes: Sequence[Node], condition: Callable[[Node], str]) -> dict[int, dict[str, Any]]:
    return {node.number: step for node in nodes if (step := _step(node, condition))}


def _step(node: Node, condition: Callable[[Node], str]) -> dict[str, Any] | None:
    words = node.text.replace(",", " ").split(maxsplit=4)
    match node.kind:
        case "Filter" if not _OURS.match(node.text):
            return {"kind": "filter", "condition": condition(node)}
        case "Sample" if words[2] == "true":
            return {
                "kind": "sample",
                "fraction": float(words[1]),
                "seed": int(words[3]),
                "withReplacement": True,
            }
        case "Sample":
            return {"kind": "sample", "low": float(words[0]), "high": float(words[1]), "seed": int(words[3])}
        case "GlobalLimit" | "Offset":
            rows = {"rows": int(words[0])} if words[0].isdigit() else {}
            return {"kind": "offset" if node.kind == "Offset" else "limit", **rows}
        case "Join":
            return {"kind": "join", "how": re.sub("outer|left(?=semi|anti)", "", words[0].lower())}
    if node.kind in _JOINS:
        return {"kind": "join", "how": _JOINS[node.kind]}
    return {"kind": _PLAIN[node.kind]} if node.kind in _PLAIN else None


def history_of(
    nodes: Sequence[Node], steps: dict[int, dict[str, Any]], sources: Mapping[int, Sequence[Source]]
) -> History:
    """`steps` and `sources` are by the nodes' numbers."""
    done: list[tuple[int, History]] = []
    for node in reversed(nodes):
        below = []
        while done and done[-1][0] > node.depth:
            below.append(done.pop()[1])
        own = (
            History(tuple(below), steps.get(node.number))
            if below
            else History.of(*sources.get(node.number, ()))
        )
        done.append((node.depth, own))
    return done[0][1]
