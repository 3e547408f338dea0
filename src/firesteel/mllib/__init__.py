"""The part of `pyspark.mllib` that `pyspark.ml` has no match for: the decompositions of a RowMatrix."""
