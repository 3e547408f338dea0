"""The history of a real Spark frame, from its analysed plan."""
