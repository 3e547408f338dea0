"""How good predictions are: metrics of scores, classes, numbers, lists and clusters."""
