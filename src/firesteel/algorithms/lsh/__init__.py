"""Locality-sensitive hashing: near vectors tend to share a bucket, so only those that do are compared."""
