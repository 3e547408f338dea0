from tests.laws.registry.entry import Entry

ENTRIES = [
    # With one consequent in all, the order of a basket's suggestions cannot differ from Spark's.
    Entry("FPGrowth", "basket", itemsCol="basket", minSupport=0.15, minConfidence=0.51),
    Entry("PrefixSpan", "visits", sequenceCol="visits", minSupport=0.1, maxPatternLength=3),
    Entry("SVD", "features", inputCol="features", outputCol="out", k=2),
]
