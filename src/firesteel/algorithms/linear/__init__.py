"""Linear models, from independent parts.

`design`, `tiles` and `kernels` multiply a block, `losses` turn scores into derivatives, and `objective` sums
both over the data. `solver` minimises that sum plus a `penalty`, with steps from `newton` or `lbfgs`, guided
by `costs`, `terrain` and `pace`. `overview` is the first pass, and `space` standardises by it and runs the
solvers. A model such as `logistic` is a loss and a start in that space. Only `dual`, for the hinge, reads
`rows` one at a time.
"""
