"""Stages that turn numbers into buckets."""

__all__: list[str] = []
