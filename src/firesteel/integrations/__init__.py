"""Firesteel beside other tools: Atlas, MLflow, notebooks and scikit-learn."""


def attach() -> None:
    """What `firesteel.install()` does for them. It imports none of them, and may be called again."""
    from firesteel.core.notebook import user_names
    from firesteel.integrations.imports import after_import

    for module in ("mlflow", "mlflow.spark", "mlflow.pyspark.ml"):
        after_import(module, "firesteel.integrations.mlflow.stand_ins")
    if (names := user_names()) is not None:
        from firesteel.integrations import notebooks

        notebooks.attach(names)
