"""Collaborative filtering."""

__all__: list[str] = []
