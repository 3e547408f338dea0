"""Alternating least squares: a vector for each user and each item, whose products explain the ratings."""
