"""Which data trained a model."""

from firesteel.core.provenance import Source
from firesteel.ml.provenance.record import Provenance
from firesteel.ml.provenance.snapshots import Tag, tagTrainingSnapshot, trainingSnapshot
from firesteel.ml.provenance.storage import provenanceOf

__all__ = ["Provenance", "Source", "Tag", "provenanceOf", "tagTrainingSnapshot", "trainingSnapshot"]
