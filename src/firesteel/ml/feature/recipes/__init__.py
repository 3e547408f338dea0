"""Stages that build one features vector from many columns."""
