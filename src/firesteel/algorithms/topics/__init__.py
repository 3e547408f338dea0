"""Latent Dirichlet allocation: topics of documents, by online variational Bayes or by EM."""
