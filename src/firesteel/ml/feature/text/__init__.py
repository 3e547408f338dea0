"""Stages that turn text into words, and words into vectors."""

__all__: list[str] = []
