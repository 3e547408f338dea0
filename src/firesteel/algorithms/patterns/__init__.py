"""Frequent item sets and sequences. A basket is mined as a sequence of one set."""
