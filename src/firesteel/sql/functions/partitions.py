"""The transforms that `partitionedBy` takes."""

from firesteel.sql.column import Column
from firesteel.sql.functions.calls import ColumnOrName, invoke, of_one, value

days = of_one("days")
hours = of_one("hours")
months = of_one("months")
years = of_one("years")


def bucket(numBuckets: Column | int, col: ColumnOrName) -> Column:
    return invoke("bucket", value(numBuckets), col)
