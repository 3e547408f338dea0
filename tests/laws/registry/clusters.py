from tests.laws.registry.entry import Entry

ENTRIES = [
    Entry("KMeans", "features", random=True, k=3, weightCol="weight", maxIter=10, seed=2),
    Entry("BisectingKMeans", "features", random=True, k=3, distanceMeasure="cosine", maxIter=3, seed=2),
    Entry("GaussianMixture", "features", random=True, weightCol="weight", maxIter=5, seed=2),
]
