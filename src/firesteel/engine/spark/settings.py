"""Our Spark settings, each as its name and its default. Reading them needs no PySpark."""

COLLECT_LIMIT = "spark.firesteel.collectLimit", "64MB"
TASK_MEMORY = "spark.firesteel.taskMemory", "32MB"
