"""Stages that build, cut and combine vectors."""
