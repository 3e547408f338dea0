"""Centres and trees of centres, in Spark's tables."""

from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.algorithms.clustering.centres import Centres, squares
from firesteel.algorithms.clustering.tree import Tree
from firesteel.core.arrays import Array
from firesteel.core.matrix import Matrix
from firesteel.core.schema import list_of
from firesteel.core.vector_columns import matrix_from_arrow, matrix_to_arrow
from firesteel.store.folder import Folder

_TREE_CLASS = "org.apache.spark.mllib.clustering.BisectingKMeansModel"


def vectors(cells: Array) -> pa.Array:
    return matrix_to_arrow(Matrix.from_dense(cells))


def cells_of(column: Any) -> Array:
    """A column of vectors as a (rows, width) array of its own."""
    if not len(column):
        raise ValueError("it has no centres")
    whole = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    cells = np.array(matrix_from_arrow(whole, "centres").to_dense(), order="C")
    if not cells.size or not np.isfinite(cells).all():
        raise ValueError("a centre is empty or not finite")
    return cells


def save_tree(folder: Folder, tree: Tree, cosine: bool) -> None:
    """The folder is that of the older API's model, which has metadata of its own."""
    costs, heights = (tree.costs / 2, tree.heights() / 2) if cosine else (tree.costs, np.sqrt(tree.heights()))
    children = [tree.numbers[tree.children_of(node)].tolist() for node in range(len(costs))]
    table = {
        "index": tree.numbers,
        "size": tree.sizes.astype(np.int64),
        "center": vectors(tree.centres.cells),
        "norm": np.sqrt(squares(tree.centres.cells)),
        "cost": costs,
        "height": heights,
        "children": pa.array(children, list_of(pa.int32())),
    }
    folder.write_table(pa.table(table), mllib=True)
    folder.write_metadata(
        {
            "class": _TREE_CLASS,
            "version": "3.0",
            "rootId": int(tree.numbers[0]),
            "distanceMeasure": "cosine" if cosine else "euclidean",
            "trainingCost": float(costs[tree.is_leaf].sum()),
        }
    )


def load_tree(folder: Folder) -> Tree:
    metadata, table = folder.read_metadata(mllib=True), folder.read_table()
    rows = {index: row for row, index in enumerate(table["index"].to_pylist())}
    named, order, children = table["children"].to_pylist(), [rows.pop(metadata["rootId"])], []
    for node, row in enumerate(order):  # It grows as children are met. One that is met twice is missing.
        if len(named[row]) > 2:
            raise ValueError("a node has more than two children")
        children.append([len(order), len(order) + len(named[row]) - 1] if named[row] else [node, node])
        order += [rows.pop(index) for index in named[row]]
    table, cosine = table.take(order), metadata.get("distanceMeasure") == "cosine"
    sizes, costs = (
        np.array(table[name].to_pylist(), kind) for name, kind in (("size", np.int64), ("cost", float))
    )
    tree = Tree(Centres(cells_of(table["center"])), np.array(children, np.int32), sizes, costs * (1 + cosine))
    if table["index"].take(tree.leaves).to_pylist() != list(range(len(tree.leaves))):
        raise ValueError("its leaves are not numbered from left to right")
    return tree
