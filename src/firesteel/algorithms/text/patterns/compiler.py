"""From a pattern's tree to the machine's steps."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from firesteel.algorithms.text.patterns import machine as m
from firesteel.algorithms.text.patterns import tree
from firesteel.algorithms.text.patterns.characters import edges
from firesteel.algorithms.text.patterns.scanner import refuse
from firesteel.core.arrays import Array

_MAX_STEPS = 200_000


class Program(NamedTuple):
    """Set 0 holds the characters with which a match may begin, unless it `may_be_empty`."""

    steps: Array
    sets: m.Sets
    registers: int
    may_be_empty: bool


def compiled(root: tree.Node, pattern: str) -> Program:
    compiler = _Compiler(pattern, _referred_to(root))
    compiler.set(tree.openers(root))
    compiler.add(root)
    compiler.step(m.DONE)
    sets = m.packed([edges(members) for members in compiler.sets])
    return Program(np.array(compiler.steps), sets, compiler.registers, tree.lengths(root)[0] == 0)


def _referred_to(node: tree.Node) -> set[int]:
    if isinstance(node, tree.Reference):
        return {node.number}
    inside = [node.body] if hasattr(node, "body") else getattr(node, "parts", ())
    return set().union(*map(_referred_to, inside))


class _Compiler:
    def __init__(self, pattern: str, groups: set[int]) -> None:
        self.pattern, self.registers, self.work = pattern, 0, 0
        self.steps: list[list[int]] = []
        self.sets: dict[int, int] = {}
        self.groups = {number: self.reserve(3) for number in groups}  # Tokens need no other group's text.

    def set(self, members: int) -> int:
        return self.sets.setdefault(members, len(self.sets))

    def reserve(self, count: int) -> int:
        self.registers += count
        return self.registers - count

    def spend(self) -> None:
        """An empty group costs time, though it makes no step."""
        self.work += 1
        if len(self.steps) == _MAX_STEPS or self.work > 4 * _MAX_STEPS:
            refuse(self.pattern, "a group that is repeated too often for Firesteel: use * or + for it")

    def step(self, kind: int, a: int = 0, b: int = 0, c: int = 0) -> list[int]:
        self.spend()
        self.steps.append([kind, a, b, c])
        return self.steps[-1]

    def guard(self, node: tree.Node) -> int:
        """Lets a fork pass by a node that cannot match."""
        return self.set(tree.openers(node)) + 1 if tree.lengths(node)[0] else 0

    @contextmanager
    def first_try(self, node: tree.Node | None) -> Iterator[None]:
        """If the steps inside fail, or those that they lead to, go on after them."""
        fork = self.step(m.FORK, len(self.steps) + 1, 0, self.guard(node) if node else 0)
        yield
        fork[2] = len(self.steps)

    def add(self, node: tree.Node) -> None:
        self.spend()
        match node:
            case tree.Character(members):
                self.step(m.ONE, self.set(members), 1, 1)
            case tree.Series(parts):
                for part in parts:
                    self.add(part)
            case tree.Choice(parts):
                jumps = []
                for part in parts[:-1]:
                    with self.first_try(part):
                        self.add(part)
                        jumps.append(self.step(m.JUMP))
                self.add(parts[-1])
                for jump in jumps:
                    jump[1] = len(self.steps)
            case tree.Repeat(tree.Character(members), least, most, mode) if mode != "lazy":
                self.step(m.GREEDY if mode == "greedy" else m.POSSESSIVE, self.set(members), least, most)
            case tree.Repeat(body, least, most, "possessive"):
                self.add(tree.Atomic(tree.Repeat(tree.Atomic(body), least, most)))
            case tree.Repeat():
                self._repeat(node)
            case tree.Capture(body, number) if number in self.groups:
                first = self.groups[number]  # Its old text stands until the new one is complete.
                self.step(m.NOTE, first + 2)
                self.add(body)
                self.step(m.COPY, first, first + 2)
                self.step(m.NOTE, first + 1)
            case tree.Capture(body):
                self.add(body)
            case tree.Atomic(body):
                self.step(m.ENTER, entry := self.reserve(2))
                self.add(body)
                self.step(m.COMMIT, entry)
            case tree.Look():
                self._look(node)
            case tree.Reference(number):
                self.step(m.AGAIN, self.groups[number])
            case tree.Boundary(word, marks, bases):
                self.step(m.BOUNDARY, self.set(word), self.set(marks), self.set(bases))

    def _repeat(self, node: tree.Repeat) -> None:
        """Counts are written out. A round that matches nothing is the last."""
        if not node.most:
            return
        endless, exits = node.most == tree.ENDLESS, []
        guard, way_out = (0, 1) if node.mode == "lazy" else (self.guard(node.body), 2)
        began = None if tree.lengths(node.body)[0] else self.reserve(1)
        for count in range(node.least + 1 if endless else node.most):
            top = len(self.steps)
            if count >= node.least:
                exits.append((self.step(m.FORK, top + 1, top + 1, guard), way_out))
            if began is not None:
                self.step(m.NOTE, began)
            self.add(node.body)
            if began is not None:
                exits.append((self.step(m.IF_STILL, began), 2))
        if endless:
            self.step(m.JUMP, top)
        for step, place in exits:
            step[place] = len(self.steps)

    def _look(self, node: tree.Look) -> None:
        self.step(m.ENTER, entry := self.reserve(2))
        if node.negative:
            with self.first_try(None):
                self._seek(node, entry)
                self.step(m.FAIL)
        else:
            self._seek(node, entry)

    def _seek(self, node: tree.Look, entry: int) -> None:
        """Behind, it starts from each distance, the nearest first, and must end where it came from."""
        least, most = tree.lengths(node.body) if node.behind else (0, 0)
        forks = []
        for distance in range(most):
            if distance >= least:
                forks.append(self.step(m.FORK, 0, len(self.steps) + 1))
            self.step(m.BACK)
        for fork in forks:
            fork[1] = len(self.steps)
        self.add(node.body)
        if node.behind:
            self.step(m.IF_STILL, entry, len(self.steps) + 2)
            self.step(m.FAIL)
        self.step(m.COMMIT, entry, 1)
