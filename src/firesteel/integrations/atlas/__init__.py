"""Publishing a model's lineage to Apache Atlas."""

from firesteel.integrations.atlas.publishing import Publication, publishLineage

__all__ = ["Publication", "publishLineage"]
