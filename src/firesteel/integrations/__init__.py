"""Firesteel beside other tools: Atlas, MLflow, notebooks and scikit-learn."""
