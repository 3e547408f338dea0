"""Stored tables: what a name stands for, and the catalogs of Iceberg and Hive, which load late."""
