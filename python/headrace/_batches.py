"""The process in which a foreachBatch function runs, with a session of its own."""

import functools
import sys
from pathlib import Path

from pyspark.sql.connect.plan import LogicalPlan
from pyspark.sql.connect.session import SparkSession

from headrace import _channel, _databricks, _mounts, _pickles, _session, _tracebacks

# Above the ids of the DataFrames that the function brings with it.
FIRST_PLAN_ID = 1 << 40


def main() -> None:
    channel = _channel.current()
    sys.stdout = sys.stderr  # Standard output is for results.
    import_path, socket, version, pickled = channel.receive() or _channel.leave()
    _pickles.extend_path(import_path)
    session = _session.connect(Path(socket.decode()))
    _mounts.install(_mounts.Mounts.of(session))
    _databricks.define_names(session)
    LogicalPlan._nextPlanId = FIRST_PLAN_ID
    # This session takes the place of the one that the function was pickled with.
    SparkSession._getActiveSessionIfMatches = lambda _: session  # type: ignore[method-assign,assignment]
    function = functools.cache(lambda: _pickles.load(pickled, version.decode()))
    while message := channel.receive():
        try:
            function()(session._create_remote_dataframe(message[0].decode()), int(message[1]))
            reply = b"result", b""
        except BaseException as error:
            reply = b"error", _tracebacks.describe(error).encode(errors="replace")
        channel.send(*reply)
    _channel.leave()


if __name__ == "__main__":
    main()
