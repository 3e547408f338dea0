"""Frequent item sets and sequences."""

__all__: list[str] = []
