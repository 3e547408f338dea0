"""What every model made of trees can tell about itself."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, Self, cast

import numpy as np
import pyarrow as pa

from firesteel.algorithms.trees.forest import Forest
from firesteel.core.arrays import Array
from firesteel.core.attributes import Attribute, Run, Slots
from firesteel.core.errors import IllegalArgumentException
from firesteel.core.matrix import Matrix
from firesteel.core.operations import Operation
from firesteel.core.schema import VECTOR, Schema
from firesteel.core.vectors import DenseVector, SparseVector
from firesteel.ml.predictor import PredictionModel
from firesteel.ml.tree import storage
from firesteel.ml.tree.params import EnsembleParams, ForestParams, TreeClassifierParams, TreeParams
from firesteel.ml.tree.text import describe_trees, java_double
from firesteel.ml.util.metadata import describe
from firesteel.store.folder import Folder


class TreesModel(PredictionModel, TreeParams):
    _averages: ClassVar[bool] = True

    def __init__(self, forest: Forest) -> None:
        super().__init__()
        self._forest = forest

    @classmethod
    def _of(cls, trees: Any) -> Self:
        """Type checkers take every stage's constructor to be its parameters."""
        return cast(Any, cls)(trees)

    @property
    def numFeatures(self) -> int:
        return self._forest.width

    @property
    def featureImportances(self) -> SparseVector:
        """Each feature's share of the weighted fall in impurity. A forest averages its trees' shares."""
        shares = self._forest.importances(by_tree=self._averages)
        return SparseVector(self.numFeatures, np.flatnonzero(shares), shares[shares != 0])

    def _sizes(self) -> dict[str, int]:
        classes = {"numClasses": self._forest.classes} if self._forest.classes else {}
        return {**classes, "numFeatures": self.numFeatures}

    def _heading(self, **sizes: int) -> str:
        facts = {"uid": self.uid, **sizes, **self._sizes()}
        return f"{type(self).__name__}: " + ", ".join(f"{name}={value}" for name, value in facts.items())

    def _spark_faults(self, beside: Sequence[Any]) -> Iterator[str]:
        if len(nodes := self._forest.listing.nodes[self._forest.missing_left]):
            yield (
                f"it sends NaN left in {len(nodes):,} of its splits, the first on slot "
                f"{self._forest.nodes.splits['feature'][nodes[0]]}. Spark always sends it right, and would "
                "score such rows differently. For Spark, fill such values with Imputer and fit again."
            )

    @classmethod
    def _from_nodes(cls, table: pa.Table, trees: Any, metadata: Mapping[str, Any]) -> Forest:
        classes = storage.size(metadata, "numClasses") if issubclass(cls, TreeClassifierParams) else 0
        return storage.from_table(table, trees, storage.size(metadata, "numFeatures"), classes)


class DecisionTreeModel(TreesModel):
    @property
    def numNodes(self) -> int:
        return len(self._forest.listing.nodes)

    @property
    def depth(self) -> int:
        return int(self._forest.listing.depths.max())

    @property
    def toDebugString(self) -> str:
        return f"{self!r}\n{describe_trees(self._forest, indent=2)[0]}"

    def predictLeaf(self, value: Any) -> float:
        """The leaf that this vector reaches, counted from the left."""
        return float(self._forest.leaf_numbers(self._one_row(value))[0, 0])

    def __repr__(self) -> str:
        return self._heading(depth=self.depth, numNodes=self.numNodes)

    def _operations(self, schema: Schema) -> Sequence[Operation]:
        operations, forest = list(super()._operations(schema)), self._forest
        if self.getLeafCol():
            leaves = Attribute("nominal", count=int(forest.leaf_counts[0]))
            if output := self._output(schema, self.leafCol, pa.float64(), attribute=leaves):
                operations.append(
                    self._from_features(schema, output, lambda rows: forest.leaf_numbers(rows)[:, 0])
                )
        return operations

    def _save_data(self, folder: Folder) -> Mapping[str, Any]:
        nodes = storage.to_struct(self._forest, self.getImpurity().lower())
        folder.write_table(pa.Table.from_struct_array(nodes))
        return self._sizes()

    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        table = folder.read_table()
        return cls._of(cls._from_nodes(table, np.zeros(len(table), np.int64), metadata))


class EnsembleModel(TreesModel, EnsembleParams):
    _tree_kind: ClassVar[type[DecisionTreeModel]]

    @property
    def getNumTrees(self) -> int:
        """A property, as in PySpark. Calling it works too."""
        return _CallableInt(len(self._forest))

    @property
    def trees(self) -> list[Any]:
        return [self._tree(index) for index in range(len(self._forest))]

    @property
    def treeWeights(self) -> list[float]:
        return [1.0] * len(self._forest)

    @property
    def totalNumNodes(self) -> int:
        return len(self._forest.listing.nodes)

    @property
    def toDebugString(self) -> str:
        trees = enumerate(zip(map(java_double, self.treeWeights), describe_trees(self._forest, indent=4)))
        return f"{self!r}\n" + "".join(
            f"  Tree {n} (weight {weight}):\n{text}" for n, (weight, text) in trees
        )

    def predictLeaf(self, value: Any) -> DenseVector:
        """The leaf that this vector reaches in each tree, counted from the left."""
        return DenseVector(self._forest.leaf_numbers(self._one_row(value))[0])

    def __repr__(self) -> str:
        return self._heading(numTrees=len(self._forest))

    def _tree(self, index: int) -> DecisionTreeModel:
        tree = self._tree_kind._of(self._forest.part(slice(index, index + 1)))
        return self._copyValues(tree._resetUid(f"{self.uid}_tree{index}"))

    def _operations(self, schema: Schema) -> Sequence[Operation]:
        operations, forest = list(super()._operations(schema)), self._forest
        if self.getLeafCol():
            slots = Slots(
                tuple(Run(Attribute("nominal", count=count)) for count in forest.leaf_counts.tolist())
            )
            if output := self._output(schema, self.leafCol, VECTOR, slots=slots):
                operations.append(
                    self._from_features(
                        schema, output, lambda rows: Matrix.from_dense(forest.leaf_numbers(rows))
                    )
                )
        return operations

    def _save_data(self, folder: Folder) -> Mapping[str, Any]:
        forest, first = self._forest, describe(self._tree(0))
        nodes = storage.to_struct(forest, self.getImpurity().lower())
        folder.write_table(pa.table({"treeID": forest.listing.trees.astype(np.int32), "nodeData": nodes}))
        each = [first | {"uid": f"{self.uid}_tree{index}"} for index in range(len(forest))]
        folder.write_table(storage.trees_metadata(each, self.treeWeights), "treesMetadata")
        return {**self._sizes(), "numTrees": len(forest)}

    @classmethod
    def _load_trees(cls, folder: Folder, metadata: Mapping[str, Any]) -> tuple[Forest, Array]:
        table, weights = folder.read_table(), storage.tree_weights(folder.read_table("treesMetadata"))
        nodes = pa.Table.from_struct_array(table["nodeData"])
        forest = cls._from_nodes(nodes, storage.numbers(table["treeID"], np.int64), metadata)
        if not len(forest) == len(weights) == metadata["numTrees"]:
            raise ValueError(f"it should hold {metadata['numTrees']} trees, and its files disagree")
        return forest, weights


class ForestModel(EnsembleModel, ForestParams):
    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        forest, weights = cls._load_trees(folder, metadata)
        if (weights != 1).any():
            raise IllegalArgumentException("its trees have weights other than 1, which no random forest has.")
        return cls._of(forest)


class _CallableInt(int):
    def __call__(self) -> int:
        return int(self)
