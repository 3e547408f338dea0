"""Stages that turn numbers into buckets."""
