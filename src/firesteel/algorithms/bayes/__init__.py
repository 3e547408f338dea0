"""Naive Bayes of four kinds: multinomial, complement, Bernoulli and Gaussian."""
