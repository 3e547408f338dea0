"""As in a notebook: the session is there first. Usage: live_session.py master|remote ADDRESS"""

import sys

from pyspark.errors import IllegalArgumentException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

import firesteel

spark = getattr(SparkSession.builder, sys.argv[1])(sys.argv[2]).getOrCreate()
firesteel.install()
firesteel.install()

from pyspark.ml.feature import Imputer  # noqa: E402

model = Imputer(inputCol="x", outputCol="y").fit(spark.range(0, 10, 1, 1).selectExpr("double(id) AS x"))
print("mean", model.surrogateDF.first()[0], "by", type(model).__module__.partition(".")[0])
try:
    Imputer(strategy="guess")
except IllegalArgumentException as error:
    print("caught", str(error).partition(":")[0])
print("executors run", spark.range(0, 1, 1, 1).select(F.udf(lambda _: sys.prefix)("id")).first()[0])
spark.stop()
