"""Stages that turn text into words, and words into vectors."""
