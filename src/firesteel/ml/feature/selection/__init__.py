"""Stages that keep a vector's most useful slots or directions."""
