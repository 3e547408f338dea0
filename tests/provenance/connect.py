"""PySpark 3.5 has no Connect server. Its answer to `explain` is the text that a classic session prints."""

from types import SimpleNamespace

from firesteel.engine.past.spark_history import connect


def as_on_connect(frame, client_plan=None):
    text = frame._jdf.queryExecution().toString()
    return connect.watch(
        SimpleNamespace(_explain_string=lambda extended=False: text, _plan=client_plan or SimpleNamespace())
    )()
