from tests.laws.registry.entry import Entry

_LDA = {"featuresCol": "counts", "k": 3, "maxIter": 2, "seed": 4}

ENTRIES = [
    Entry(
        "LDA",
        "counts",
        random=True,
        subsamplingRate=0.6,
        learningOffset=2.0,
        docConcentration=[0.2, 0.4, 0.9],
        **_LDA,
    ),
    Entry("LDA", "counts", optimizer="em", topicConcentration=1.3, topicDistributionCol="mix", **_LDA),
    Entry(
        "PowerIterationClustering",
        "user",
        random=True,
        srcCol="user",
        dstCol="item",
        weightCol="weight",
        k=3,
        maxIter=4,
    ),
]
