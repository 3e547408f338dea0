"""Statistics of a matrix's slots, as summaries that merge.

`chi_square` and `f_tests` test each slot against a label, and `significance` chooses slots by the results.
`covariance` serves `components` and, after `ranks`, Spearman's correlation. `kolmogorov` tests one column.
"""
