"""Clusterings and topic models."""

__all__: list[str] = []
