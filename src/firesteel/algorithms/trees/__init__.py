"""Decision trees, one file per step.

Training: `bins` chooses the thresholds, `table` packs the rows, `bagging` weighs them for one tree,
`histogram`, `split` and `partition` handle one node, `grow` finishes a tree whose rows fit one task,
`levels` grows the tops of those that do not, and `fit` runs it all. The result is a `forest`, which
`predict` walks. `survey` comes before all of them, `tops` splits nodes for `levels`, and `boosting` builds on
the same steps.
"""
