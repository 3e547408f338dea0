"""Stages that build one features vector from many columns."""

__all__: list[str] = []
