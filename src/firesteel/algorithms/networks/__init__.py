"""Models that are not convex: the multilayer perceptron and the factorization machine.

`census` measures the data and chooses a scaling, under which `rows` packs it in float32. `perceptron` and
`machine` sum a loss and its gradient over packed rows, with `kernels`. `descent` and `quasi_newton` take the
steps, `schedule` says which rows each step sees, and `passes` serves several fits at once. `scoring` runs
the fitted models in float64.
"""
