"""Stages that place similar rows or words near each other."""
