"""Arithmetic on the slots of each vector."""
