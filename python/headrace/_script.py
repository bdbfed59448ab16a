"""Runs a script for `headrace python`. Usage: python -m headrace._script SCRIPT [ARGS]"""

import os
import sys
import threading
import types
from pathlib import Path

from pyspark.sql.connect.session import SparkSession

from headrace import _databricks, _entry_points, _mounts, _session, _tracebacks
from headrace._calls import ask
from headrace._notebooks import packages
from headrace._notebooks.script import Script
from headrace._task import TASK
from headrace.dbutils._notebook import NotebookExit


def end_with_input() -> None:
    os.read(0, 1)
    os._exit(1)


def report(text: str) -> None:
    Path(TASK.result_file).write_bytes(text.encode(errors="replace"))


def run(spark: SparkSession, name: str) -> None:
    for key, value in (TASK.settings | TASK.parameters).items():
        spark.conf.set(key, value)
    _mounts.install(_mounts.Mounts.of(spark))
    sys.modules["__main__"] = module = types.ModuleType("__main__")
    dbutils = _databricks.define_names(spark)
    if warning := packages.check(TASK.requirements):
        print(f"warning: {warning}", file=sys.stderr)
    try:
        if TASK.entry_point:
            _entry_points.find(name, TASK.entry_point, TASK.import_path)()
        else:
            Script(spark, dbutils, vars(module)).run(name)
    except NotebookExit as ending:
        (report if TASK.result_file else print)(ending.value)
    except SystemExit as ending:
        if ending.code:
            raise
    if not spark.is_stopped:
        ask(spark, "awaitStreams")


def main() -> None:
    del sys.argv[0]
    sys.path[:0] = TASK.import_path
    if not TASK.entry_point:
        sys.path.insert(0, str(Path(sys.argv[0]).absolute().parent))
    if TASK.depth:
        threading.Thread(target=end_with_input, daemon=True).start()
    TASK.socket = TASK.socket or str(_session.start_server(None))
    spark = _session.connect(Path(TASK.socket))
    try:
        run(spark, sys.argv[0])
    except Exception as error:
        if TASK.result_file:
            report(_tracebacks.describe(error))
        sys.exit(1 if TASK.result_file else _tracebacks.describe(error))
    finally:
        spark.streams.close()  # Python would wait for the thread of the listeners without end.
        if TASK.depth:
            spark.stop()


if __name__ == "__main__":
    main()
