"""Walk rows down trees, many rows at a time and without branches."""

from typing import Any, NamedTuple

import numpy as np

from firesteel.algorithms.trees.cells import Cells
from firesteel.algorithms.trees.kernels import Record, at, inner, outer
from firesteel.algorithms.trees.nodes import Nodes
from firesteel.core.arrays import Array
from firesteel.core.matrix import Matrix
from firesteel.core.tracing import primitive

# A row goes to `left + 1` if its code exceeds `cut`, or if bit `min(code, limit)` from word `bits` is set.
# A leaf leads to itself. NaN has the highest code, which a threshold's `limit` of 1 wraps to the lowest.
_STEP = np.dtype([("cut", "i8"), ("left", "u4"), ("column", "u4"), ("bits", "u4"), ("limit", "u4")])
_NEVER = (1 << 63) - 1
_UNSEEN = 1 << 31
_CACHE_BYTES = 8 << 20


class Walker(NamedTuple):
    """Nodes in the form that is quickest to walk. Each feature that they use has a column of codes."""

    steps: Array
    bits: Array
    columns: Array  # by slot: its column, or -1
    slots: Array  # by column
    categorical: Array  # by column

    @staticmethod
    def of(nodes: Nodes, width: int) -> "Walker":
        kinds, steps = np.zeros(width, np.int8), np.empty(len(nodes.splits), _STEP)
        bits = np.empty(_measure(nodes.splits, nodes.categories, kinds, steps), np.int64)
        slots, columns = np.flatnonzero(kinds), np.full(width, -1, np.int64)
        columns[slots] = np.arange(len(slots))
        _prepare(nodes.splits, nodes.categories, columns, steps, bits)
        return Walker(steps, bits, columns, slots, kinds[slots] == 2)

    @primitive
    def sums(self, matrix: Matrix, roots: Array, depth: int, values: Array) -> Array:
        """For each row, the sum over trees of the `values` of the node that it ends in."""
        out = np.zeros((matrix.rows, values.shape[1]))
        self._run(matrix, roots, depth, values, out, np.empty((0, 0), np.uint32))
        return out

    @primitive
    def ends(self, matrix: Matrix, roots: Array, depth: int) -> Array:
        """For each row and tree, the node that it ends in."""
        out = np.empty((matrix.rows, len(roots)), np.uint32)
        self._run(matrix, roots, depth, np.empty((0, 0)), np.empty((0, 0)), out)
        return out

    def _run(self, matrix: Matrix, roots: Array, depth: int, values: Array, sums: Array, ends: Array) -> None:
        width = max(len(self.slots), 1)
        # Every tile reads the trees again. That is free while they stay in the cache, as a small tile does.
        cached = min(len(self.steps), len(roots) << depth + 1) * _STEP.itemsize <= _CACHE_BYTES
        tile = min(matrix.rows, max(min((1 << 16) // width, 512) if cached else (1 << 18) // width, 16))
        codes, places = np.zeros((tile, width), np.int64), np.empty(tile, np.uint32)
        if tile:
            _walk(self, Cells.of(matrix), roots, depth, values, codes, places, sums, ends)


@inner
def code_of(value: float, categorical: bool) -> int:
    """An integer: the category, or else one that sorts as the value does, with NaN last."""
    if categorical:
        return int(value) if 0 <= value < _UNSEEN and value == int(value) else _UNSEEN
    bits = np.float64(value + 0.0).view(np.int64)
    return int(bits ^ (bits >> 63 & _NEVER)) if value == value else _NEVER


@outer
def _measure(splits: Array, categories: Array, kinds: Array, steps: Array) -> int:
    """Note how each feature is used, and give each set of categories its words. Returns their number."""
    words = 1
    for index in range(len(splits)):
        node, step = splits[index], steps[index]
        step.bits = step.limit = 0
        if node.feature >= 0:
            kinds[node.feature] = 2 if node.arity else 1
            if node.arity:
                limit = node.arity if node.size > node.arity // 2 else 0
                for category in categories[node.first : node.first + node.size]:
                    limit = max(limit, category + 1)
                step.bits, step.limit = words, limit
                words += (limit >> 6) + 1
    return words


@outer
def _prepare(splits: Array, categories: Array, columns: Array, steps: Array, bits: Array) -> None:
    for word in range(len(bits)):
        bits[word] = -1 if word else 0
    for index in range(len(splits)):
        node, step = splits[index], steps[index]
        step.cut, step.left, step.column = _NEVER, index, 0
        if node.feature < 0:
            continue
        step.left, step.column = node.left, columns[node.feature]
        if not node.arity:
            step.cut, step.limit = (
                code_of(node.threshold, node.arity > 0) + node.missing_left,
                node.missing_left,
            )
            continue
        for category in categories[node.first : node.first + node.size]:
            bits[step.bits + (category >> 6)] &= ~(1 << (category & 63))
        if node.size > node.arity // 2:  # As in Spark, an unknown category joins the larger set.
            bits[step.bits + (node.arity >> 6)] &= ~(1 << (node.arity & 63))


@inner
def _load(walker: Walker, cells: Cells, start: int, size: int, present: bool, codes: Array) -> None:
    """Write these rows' codes, or else put back the absent value wherever they have a sparse entry."""
    dense = len(cells.dense_slots) if present else 0
    for row in range(start, start + size):
        skip = cells.starts[row] - dense
        for index in range(cells.starts[row + 1] - skip):
            slot = at(cells.dense_slots[index] if index < dense else cells.slots[at(skip + index)])
            column = walker.columns[slot]
            if column < 0:
                continue
            if index < dense:
                value = cells.dense[at(row * cells.row_step + index * cells.column_step)]
            else:
                value = cells.values[at(skip + index)] if present else 0.0
            value = (value - cells.centre[slot]) * cells.scale[slot]
            codes[at(row - start), at(column)] = code_of(value, walker.categorical[at(column)])


@inner
def exceeds(step: Record, code: int) -> bool:
    """Whether a threshold sends this code right."""
    return np.int64(at(code) + at(step.limit)) > step.cut


@inner
def listed(step: Record, bits: Array, code: int) -> Any:
    """1 if a set of categories sends this code right, and otherwise 0."""
    bit = min(at(code), at(step.limit))
    return at(bits[step.bits + (bit >> at(6))]) >> (bit & at(63)) & at(1)


@inner
def following(step: Record, bits: Array, code: int) -> Any:
    return at(step.left) + at(exceeds(step, code)) + listed(step, bits, code)


@inner
def _descend(steps: Array, bits: Array, codes: Array, places: Array) -> int:
    """Move each row down one level. Returns 0 if all were in leaves already."""
    moved = at(0)
    if len(bits) == 1:
        for row in range(len(places)):
            place = places[row]
            step = steps[place]
            places[row] = after = at(step.left) + at(exceeds(step, codes[row, step.column]))
            moved |= after ^ place
        return int(moved)
    for row in range(len(places)):
        place = places[row]
        step = steps[place]
        code = codes[row, step.column]
        places[row] = after = following(step, bits, code)
        moved |= after ^ place
    return int(moved)


@outer
def _walk(
    walker: Walker,
    cells: Cells,
    roots: Array,
    depth: int,
    values: Array,
    codes: Array,
    places: Array,
    sums: Array,
    ends: Array,
) -> None:
    steps, bits, rows = walker.steps, walker.bits, len(cells.starts) - 1
    for column, slot in enumerate(walker.slots):
        absent = code_of((0.0 - cells.centre[slot]) * cells.scale[slot], walker.categorical[column])
        for row in range(len(codes)):
            codes[row, column] = absent
    for start in range(0, rows, len(codes)):
        size = min(len(codes), rows - start)
        _load(walker, cells, start, size, size > 0, codes)
        for tree in range(len(roots)):
            for row in range(size):
                places[row] = roots[tree]
            for _ in range(depth):
                if not _descend(steps, bits, codes, places[:size]):
                    break
            for index in range(sums.shape[1]):
                for row in range(size):
                    sums[at(start + row), index] += values[places[row], index]
            for row in range(size if len(ends) else 0):
                ends[at(start + row), tree] = places[row]
        _load(walker, cells, start, size, size < 0, codes)
