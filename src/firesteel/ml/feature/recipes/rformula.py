"""Features and a label from an R formula."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import pyarrow as pa

from firesteel.core.block import Block
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.operations import Operation
from firesteel.core.schema import VECTOR, Field, Schema, is_number, is_vector
from firesteel.engine import Frame
from firesteel.ml import columns
from firesteel.ml.feature.categories.string_indexer import StringIndexer, StringIndexerModel
from firesteel.ml.feature.recipes.formula import Formula, ResolvedFormula
from firesteel.ml.feature.recipes.recipe import Recipe, RecipeModel
from firesteel.ml.feature.recipes.terms import TermStages
from firesteel.ml.param import Param, TypeConverters, one_of, param
from firesteel.ml.param.shared import HasFeaturesCol, HasHandleInvalid, HasLabelCol
from firesteel.ml.stage import Learner, Stage
from firesteel.ml.util.portability import faults_of
from firesteel.store.folder import Folder


class _RFormulaParams(Stage, HasFeaturesCol, HasLabelCol, HasHandleInvalid):
    formula: Param[str] = param(TypeConverters.toString, "The label and its terms, such as y ~ a + b:c.")
    forceIndexLabel: Param[bool] = param(
        TypeConverters.toBoolean, "Whether a numeric label is indexed, as text always is.", default=False
    )
    stringIndexerOrderType: Param[str] = param(
        TypeConverters.toString,
        "The order of a text feature's categories, of which the last gets no slot.",
        default="frequencyDesc",
        valid=StringIndexer.stringOrderType.valid,
    )
    handleInvalid: Param[str] = param(
        TypeConverters.toString,
        "What to do with a row that has an unseen category, a null or a NaN.",
        default="error",
        valid=one_of("error", "skip", "keep"),
    )

    def _writes(self) -> list[str]:
        return self._named_by("featuresCol", "labelCol")

    def _label_source(self, schema: Schema, label: str) -> Field | None:
        """The column to copy into labelCol. Rows to be scored may lack it, or have labelCol already."""
        name = self.getLabelCol()
        if name in schema and not is_number(schema[name].type):
            raise columns.WrongType(schema[name], "a number", "Give labelCol another name.")
        return schema[label] if label and label in schema and name not in schema else None


class RFormulaModel(RecipeModel, _RFormulaParams):
    """Adds the features vector and, if the rows hold the formula's response, the label."""

    _output_param, _hides_stages = "featuresCol", True

    def __init__(
        self,
        resolved: ResolvedFormula,
        recipe: Recipe,
        indexers: Sequence[Any] = (),
        odd_factors: Sequence[str] = (),
    ) -> None:
        """`odd_factors` are the columns in its products that Spark cannot multiply."""
        super().__init__(recipe)
        self._resolved, self._indexers, self._odd_factors = resolved, indexers, odd_factors

    def _reads(self) -> list[str]:
        return [*super()._reads(), self._resolved.label]

    def _afterwards(self, schema: Schema) -> list[Operation]:
        source = self._label_source(schema, self._resolved.label)
        if self._indexers:
            columns.new_name(schema, self.getLabelCol(), "labelCol")
            return [each for indexer in self._label_indexers() for each in indexer._operations(schema)]
        if source is None:
            return []
        return [_as_double(columns.number_field(schema, source.name), self.getLabelCol())]

    def _label_indexers(self) -> list[Any]:
        return [each.copy({each.outputCol: self.getLabelCol()}) for each in self._indexers]

    def _spark_faults(self, beside: Sequence[Any]) -> Iterator[str]:
        for stage in self._recipe.stages:
            yield from faults_of(stage, self._recipe.stages)
        for name in self._odd_factors:
            yield (
                f"Spark cannot multiply column {shown(name)}, which is a boolean or a vector without slot "
                "metadata. For Spark, cast a boolean to double, and assemble a vector from its numbers."
            )

    def _save_data(self, folder: Folder) -> dict[str, Any]:
        label, terms = self._resolved.label, self._resolved.terms
        cells = [("label", pa.string(), label), ("terms", pa.list_(pa.list_(pa.string())), terms)]
        folder.write_row([*cells, ("hasIntercept", pa.bool_(), self._resolved.intercept)])
        self._recipe.save(folder, self.getFeaturesCol(), self._label_indexers())
        return {"oddFactors": list(self._odd_factors)} if self._odd_factors else {}

    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        row, (recipe, indexers) = folder.read_row(), Recipe.load(folder)
        if not all(isinstance(each, StringIndexerModel) for each in indexers):
            raise ValueError("its label is not made by a StringIndexerModel")
        terms = list(map(TypeConverters.toListString, row["terms"]))
        resolved = ResolvedFormula(TypeConverters.toString(row["label"]), terms, row["hasIntercept"])
        return cls(resolved, recipe, indexers, list(metadata.get("oddFactors", ())))

    def __str__(self) -> str:
        return f"RFormulaModel({self._resolved}) (uid={self.uid})"

    def __repr__(self) -> str:
        return f"RFormulaModel: uid={self.uid}, resolvedFormula={self._resolved}"


class RFormula(Learner[RFormulaModel], _RFormulaParams):
    """Builds the features and the label that a formula describes. Text columns are one-hot encoded."""

    def _picks(self, schema: Schema) -> list[str]:
        resolved = Formula(self.getFormula()).resolve(schema)
        return [*resolved.columns, resolved.label]

    def _resolve(self, schema: Schema) -> ResolvedFormula:
        """The formula's terms, once they are checked against the schema."""
        resolved = Formula(self.getFormula()).resolve(schema)
        columns.new_name(schema, self.getFeaturesCol(), "featuresCol")
        for name in resolved.columns:
            if not is_vector(schema[name].type) and schema[name].type != pa.string():
                columns.number_field(schema, name)
        source = self._label_source(schema, resolved.label)
        if self._indexes_label(schema, resolved.label):
            columns.new_name(schema, self.getLabelCol(), "labelCol")
        elif source:
            columns.number_field(schema, source.name)
        return resolved

    def _indexes_label(self, schema: Schema, label: str) -> bool:
        if not self.getForceIndexLabel():
            return label in schema and schema[label].type == pa.string()
        if not label:
            raise IllegalArgumentException("forceIndexLabel needs a label. Name a column before the ~.")
        return bool(schema[label])

    def _outline(self, schema: Schema) -> Schema:
        labelled = self._label_source(schema, self._resolve(schema).label)
        label = [Field(self.getLabelCol(), pa.float64())] if labelled else []
        return schema.with_fields([Field(self.getFeaturesCol(), VECTOR), *label])

    def _learn(self, frame: Frame) -> RFormulaModel:
        resolved, policy = self._resolve(frame.schema), self.getHandleInvalid()
        stages = TermStages(resolved, frame, self.getStringIndexerOrderType(), policy, self.getFeaturesCol())
        indexer = StringIndexer(inputCol=resolved.label, outputCol=self.getLabelCol(), handleInvalid=policy)
        indexed = self._indexes_label(frame.schema, resolved.label)
        factors = dict.fromkeys(name for term in resolved.terms if len(term) > 1 for name in term)
        odd = [name for name in factors if not _spark_multiplies(frame.schema[name])]
        return RFormulaModel(resolved, *stages.fit([indexer] if indexed else []), odd)

    def _spark_faults(self, beside: Sequence[Any]) -> Iterator[str]:
        if not Formula(self.getFormula()).suits_spark:
            yield "Spark cannot parse this formula. For Spark, use plain names, and put - 1 after a term."

    def __str__(self) -> str:
        return f"RFormula({self._optional(self.formula) or ''}) (uid={self.uid})"


def _spark_multiplies(field: Field) -> bool:
    if is_vector(field.type):
        return bool(field.slots and field.slots.published)
    return bool(field.type != pa.bool_())


def _as_double(source: Field, name: str) -> Operation:
    def run(block: Block) -> Block:
        values, nulls = block.numbers(source.name), block.nulls(source.name)
        return block.with_columns({name: values if nulls is None else pa.array(values, mask=nulls)})

    return Operation((source.name,), (Field(name, pa.float64(), source.nullable),), run)
