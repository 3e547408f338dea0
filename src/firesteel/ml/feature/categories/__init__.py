"""Stages that turn categories into numbers."""
