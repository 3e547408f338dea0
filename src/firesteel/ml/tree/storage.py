"""Nodes in Spark's Parquet layout. Kernels do not check their bounds, so loading checks everything."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.algorithms.trees.forest import MAX_DEPTH, Forest
from firesteel.algorithms.trees.nodes import Nodes
from firesteel.core.arrays import Array
from firesteel.core.memory import check_fits
from firesteel.core.schema import list_of

_INT_LIMIT = 1 << 31
_MISSING_LEFT = "missingGoesLeft"  # our own field, which Spark skips


def to_struct(forest: Forest, impurity: str) -> pa.Array:
    """One struct for each node of the forest's listing."""
    listing = forest.listing
    splits, stats, leaves = (
        forest.nodes.splits[listing.nodes],
        forest.nodes.stats[listing.nodes],
        listing.leaves,
    )
    categorical = ~leaves & (splits["arity"] > 0)
    sizes = np.where(categorical, splits["size"], ~leaves)
    owners, starts = np.repeat(np.arange(len(sizes)), sizes), np.cumsum(sizes) - sizes
    operands, listed = splits["threshold"][owners], np.flatnonzero(categorical[owners])
    members = forest.nodes.categories[listed + (splits["first"] - starts)[owners[listed]]]
    operands[listed] = np.sort(owners[listed] * _INT_LIMIT + members) % _INT_LIMIT
    count_at = forest.classes or 2
    return _struct(
        id=listing.ids.astype(np.int32),
        prediction=forest.predictions(listing.nodes),
        impurity=forest.impurities(impurity, listing.nodes),
        impurityStats=_lists(
            np.full(len(stats), stats.shape[1] - 1), np.delete(stats, count_at, axis=1).ravel()
        ),
        rawCount=stats[:, count_at].astype(np.int64),
        gain=np.where(leaves, -1.0, splits["gain"]),
        leftChild=np.where(leaves, -1, listing.ids + 1).astype(np.int32),
        rightChild=listing.rights.astype(np.int32),
        split=_struct(
            featureIndex=np.where(leaves, -1, splits["feature"]).astype(np.int32),
            leftCategoriesOrThreshold=_lists(sizes, operands),
            numCategories=np.where(categorical, splits["arity"], -1).astype(np.int32),
        ),
        **({_MISSING_LEFT: forest.missing_left} if forest.missing_left.any() else {}),
    )


def from_table(table: pa.Table, trees: Array, width: int, classes: int) -> Forest:
    """The inverse of `to_struct`, for rows in any order. `classes` is 0 for regression."""
    _require(len(table) > 0, "it holds no nodes")
    order = np.lexsort((numbers(table["id"], np.int64), trees))
    table, trees = table.take(order).flatten(), trees[order]
    roots, rows, lefts = _place_nodes(table, trees)
    inner, nodes = lefts >= 0, Nodes.leaves(len(table), 0)

    features, arity = (
        numbers(table[f"split.{name}"], np.int64) for name in ("featureIndex", "numCategories")
    )
    sizes, operands = _unlist(table["split.leftCategoriesOrThreshold"])
    categorical, numeric = inner & (arity != -1), inner & (arity == -1)
    _require((features >= 0) & (features < width) | ~inner, f"a split names a feature outside its {width}")
    _require(
        not len(np.intersect1d(features[categorical], features[numeric])), "a feature is split in two ways"
    )
    _require(sizes[numeric] == 1, "a split has no single threshold")
    thresholds = operands[(np.cumsum(sizes) - sizes)[numeric]]
    _require(~np.isnan(thresholds), "a threshold is NaN")
    _require((arity > 0) & (arity < _INT_LIMIT) | ~categorical, "a split has no valid number of categories")
    members, sizes = operands[np.repeat(categorical, sizes)], sizes * categorical
    known = (members >= 0) & (members < np.repeat(arity, sizes)) & (members == np.floor(members))
    _require(known, "a split names a category that its feature lacks")
    _check_room(width, members, sizes)

    lengths, stats = _unlist(table["impurityStats"])
    _require(lengths == (classes or 3), "a node has the wrong number of statistics")
    _require(
        np.isfinite(stats) & (stats >= 0) if classes else ~np.isnan(stats), "a node's statistics are invalid"
    )
    stats = np.insert(
        stats.reshape(len(table), -1), classes or 2, numbers(table["rawCount"], np.float64), axis=1
    )

    splits = nodes.splits
    splits["feature"], splits["left"] = np.where(inner, features, -1), lefts
    splits["arity"], splits["first"], splits["size"] = arity * categorical, np.cumsum(sizes) - sizes, sizes
    splits["threshold"][numeric], splits["gain"] = thresholds, numbers(table["gain"], np.float64)
    if _MISSING_LEFT in table.column_names:
        splits["missing_left"] = numbers(table[_MISSING_LEFT], np.bool_) & numeric
    forest = Forest(Nodes(splits[rows], stats[rows], members.astype(np.int32)), roots, width, classes)
    _require(len(forest.listing.nodes) == len(table), f"a tree is broken, or deeper than {MAX_DEPTH}")
    return forest


def _check_room(width: int, members: Array, sizes: Array) -> None:
    """Scoring takes two words for each feature, and in a split a bit for each category up to its last."""
    words = int(np.maximum.reduceat(members, (np.cumsum(sizes) - sizes)[sizes > 0]).sum()) // 64
    _require(words < _INT_LIMIT, "its splits name categories far beyond any column's")
    check_fits(8 * (2 * width + words), "its features and categories", "Load it on a larger machine.")


def _place_nodes(table: pa.Table, trees: Array) -> tuple[Array, Array, Array]:
    """Put roots first and siblings together. Returns the roots, each place's row, and each row's left."""
    ids, lefts, rights = (numbers(table[name], np.int64) for name in ("id", "leftChild", "rightChild"))
    found, starts, sizes = np.unique(trees, return_index=True, return_counts=True)
    _require(found == np.arange(len(found)), "a tree is missing")
    _require(ids == np.arange(len(ids)) - starts[trees], "a node is missing or repeated")
    inner = lefts != -1
    children, owners = np.stack([lefts, rights], axis=1)[inner], trees[inner, None]
    _require((children > ids[inner, None]) & (children < sizes[owners]), "a node's child is missing")
    rows = np.concatenate([starts, (children + starts[owners]).ravel()])
    _require(np.bincount(rows, minlength=len(ids)) == 1, "a node does not have exactly one parent")
    return np.arange(len(starts)), rows, np.where(inner, len(starts) + 2 * np.cumsum(inner) - 2, -1)


def trees_metadata(each: Sequence[Mapping[str, Any]], weights: Sequence[float]) -> pa.Table:
    ids = np.arange(len(each), dtype=np.int32)
    return pa.table({"treeID": ids, "metadata": [json.dumps(tree) for tree in each], "weights": weights})


def tree_weights(table: pa.Table) -> Array:
    """By position, since Spark's versions name these columns differently."""
    return numbers(table.column(2), np.float64)[np.argsort(numbers(table.column(0), np.int64))]


def size(metadata: Mapping[str, Any], name: str) -> int:
    value = metadata[name]
    _require(type(value) is int and 0 < value < _INT_LIMIT, f"its {name} is not a positive whole number")
    return value


def numbers(column: Any, kind: type) -> Array:
    _require(not column.null_count, "a number is null")
    return column.cast(pa.from_numpy_dtype(kind)).to_numpy(zero_copy_only=False)


def _require(holds: Any, fault: str) -> None:
    if not np.all(holds):
        raise ValueError(fault)


def _struct(**children: Any) -> pa.Array:
    arrays = [pa.array(child) if isinstance(child, np.ndarray) else child for child in children.values()]
    fields = [
        pa.field(name, a.type, nullable=pa.types.is_nested(a.type)) for name, a in zip(children, arrays)
    ]
    return pa.StructArray.from_arrays(arrays, fields=fields)


def _lists(sizes: Array, values: Array) -> pa.Array:
    starts = pa.array(np.concatenate([[0], np.cumsum(sizes)]), pa.int32())
    return pa.ListArray.from_arrays(starts, pa.array(values), list_of(pa.float64()))


def _unlist(column: pa.ChunkedArray) -> tuple[Array, Array]:
    lists = column.cast(pa.list_(pa.float64())).combine_chunks()
    return numbers(lists.value_lengths(), np.int64), numbers(lists.flatten(), np.float64)
