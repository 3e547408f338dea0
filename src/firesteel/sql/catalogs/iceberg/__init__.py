"""Iceberg tables. PyIceberg reads and commits their metadata, and we read their data files."""
