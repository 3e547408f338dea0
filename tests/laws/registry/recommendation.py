from tests.laws.registry.entry import Entry

ENTRIES = [
    Entry(
        "ALS",
        "user",
        random=True,
        joins_on=("user", "item"),
        ratingCol="amount",
        rank=3,
        maxIter=2,
        regParam=0.2,
        numUserBlocks=1,
        numItemBlocks=1,
        seed=2,
        coldStartStrategy="drop",
    )
]
