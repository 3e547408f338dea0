"""Clusterings of points."""
