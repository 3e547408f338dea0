"""Scoring rows with a saved model."""
