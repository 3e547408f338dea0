"""Word vectors, learned by skip-gram with hierarchical softmax."""
