"""Gradient boosting, as Spark defines it, on the bins, tables and split search of the other trees.

`residuals` says what each tree learns, `lots` holds the rows, a `shard` sums their histograms with `joint`,
`crews` runs the shards on threads or on executors, and `fit` grows tree after tree into an `ensemble`.
"""
