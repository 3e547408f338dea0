trees: 20
seed: 42
