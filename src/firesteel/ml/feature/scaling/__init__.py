"""Stages that bring a vector's slots to a common scale."""
