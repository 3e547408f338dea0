"""The three ways in which a Matrix holds neighbouring slots.

Each can `take` rows, `select` slots, set slots to zero (`cleared`), `fill` its part of a zeroed array, and
be joined with others into compressed rows.
"""

from typing import TypeAlias

from firesteel.core.groups.dense import Dense
from firesteel.core.groups.one_hot import OneHot
from firesteel.core.groups.sparse import Sparse, entry_counts, join_sparse

Group: TypeAlias = Dense | OneHot | Sparse

__all__ = ["Dense", "Group", "OneHot", "Sparse", "entry_counts", "join_sparse"]
