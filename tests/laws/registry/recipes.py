from tests.laws.registry.entry import Entry


def groups(ml):
    from firesteel.ml.feature import ColumnSelector

    return {
        "transformers": [
            ("numbers", [ml.Imputer(strategy="median"), ml.StandardScaler(withMean=True)], ["x", "gappy"]),
            ("shops", ml.OneHotEncoder(handleInvalid="keep"), "shop"),
            ("vectors", "passthrough", ColumnSelector("vector", pattern="^f")),
        ]
    }


ENTRIES = [
    Entry("ColumnTransformer", "gappy", groups, outputCol="out", weightCol="weight"),
    Entry(
        "RFormula",
        "shop",
        formula="amount ~ shop * x + features + shop:kind - 1",
        featuresCol="out",
        labelCol="target",
        stringIndexerOrderType="alphabetDesc",
    ),
]
