"""Statistics of vector columns."""

__all__: list[str] = []
