"""A process that runs Python functions on the Arrow batches that the engine sends."""

import functools
import json
import sys

import pyarrow as pa

from headrace import (
    _channel,
    _data_sources,
    _databricks,
    _foreach,
    _mounts,
    _pickles,
    _stateful,
    _tracebacks,
)
from headrace._functions import Function
from headrace._table_functions import TableFunction

CLASSES: dict[str, type[Function]] = {
    "table": TableFunction,
    "analyze": TableFunction,
    "state_in_group": _stateful.GroupFunction,
    "state_in_pandas": _stateful.Processor,
    "state_in_rows": _stateful.Processor,
}
FUNCTIONS_KEPT = 64


@functools.lru_cache(FUNCTIONS_KEPT)
def function_for(call: bytes, pickled: bytes) -> Function:
    how = json.loads(call)
    return CLASSES.get(how["kind"], Function)(how, pickled)


def run(channel: _channel.Channel, message: list[bytes]) -> bytes:
    import_path, call, pickled, arguments = message
    _pickles.extend_path(import_path)
    if not arguments:
        how = json.loads(call)
        loaded = _pickles.load(pickled, how["python"])
        if how["kind"] == "source":
            _data_sources.serve(channel, loaded, how["options"])
        else:
            _foreach.feed(channel, loaded, how)
        return b""
    results = function_for(call, pickled)(pa.ipc.open_stream(arguments).read_next_batch())
    batch = pa.record_batch([results], ["result"])
    out = pa.BufferOutputStream()
    with pa.ipc.new_stream(out, batch.schema) as writer:
        writer.write_batch(batch)
    return bytes(out.getvalue())


def main() -> None:
    channel = _channel.current()
    _mounts.install(_mounts.Mounts(**json.loads(sys.argv.pop())))
    # A function's module may import these, though a worker has no session.
    _databricks.add_runtime(dict.fromkeys(("spark", "dbutils", "display", "displayHTML")))
    sys.stdout = sys.stderr  # Standard output is for results.
    while message := channel.receive():
        try:
            reply = b"result", run(channel, message)
        except BaseException as error:
            reply = b"error", _tracebacks.describe(error).encode(errors="replace")
        channel.send(*reply)
    _stateful.PROCESSORS.close()
    _channel.leave()


if __name__ == "__main__":
    main()
