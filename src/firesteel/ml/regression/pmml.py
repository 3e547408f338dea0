"""A linear regression as PMML, with the names and the folder that Spark gives it."""

from typing import Self
from xml.etree import ElementTree
from xml.etree.ElementTree import SubElement

from firesteel.ml.linear_model import LinearModel
from firesteel.ml.util.formats import GeneralMLWriter
from firesteel.store.folder import Folder

_NAME = "linear regression"


class LinearRegressionWriter(GeneralMLWriter):
    _as_pmml = False

    def format(self, source: str) -> Self:
        """Either "internal", which `load` reads, or "pmml"."""
        self._as_pmml = source.lower() == "pmml"
        return self if self._as_pmml else super().format(source)

    def saveImpl(self, path: str) -> None:
        if self._as_pmml:
            Folder(path)._write_part("", "part-00000", _document(self.instance))
        else:
            super().saveImpl(path)


def _document(model: LinearModel) -> bytes:
    root = ElementTree.Element("PMML", version="4.3", xmlns="http://www.dmg.org/PMML-4_3")
    SubElement(SubElement(root, "Header", description=_NAME), "Application", name="Firesteel")
    fields = SubElement(root, "DataDictionary", numberOfFields=str(model.numFeatures + 1))
    regression = SubElement(root, "RegressionModel", modelName=_NAME, functionName="regression")
    uses = SubElement(regression, "MiningSchema")
    terms = SubElement(regression, "RegressionTable", intercept=repr(model.intercept))
    names = [f"field_{slot}" for slot in range(model.numFeatures)]
    for name in [*names, "target"]:
        SubElement(fields, "DataField", name=name, optype="continuous", dataType="double")
        SubElement(uses, "MiningField", name=name, usageType="target" if name == "target" else "active")
    for name, value in zip(names, model.coefficients.toArray().tolist()):
        SubElement(terms, "NumericPredictor", name=name, coefficient=repr(value))
    ElementTree.indent(root)
    return ElementTree.tostring(root, "UTF-8", xml_declaration=True) + b"\n"
