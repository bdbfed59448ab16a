"""Sessions on a server that listens on a socket of this user's alone."""

import atexit
import json
import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

import pyspark.sql
from pyspark.logger import PySparkLogger
from pyspark.sql.connect.client import ChannelBuilder
from pyspark.sql.connect.session import SparkSession

from headrace import _progress

_progress.add_latencies()


class SocketChannel(ChannelBuilder):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path

    @property
    def host(self) -> str:
        return "localhost"

    def toChannel(self) -> Any:
        return self._insecure_channel(f"unix:{self._path}")


def start_server(warehouse: str | None) -> Path:
    """Returns the socket's path once it listens. The server ends when its input closes."""
    installed = [str(Path(sysconfig.get_path("scripts"), "headrace")), "serve"]
    command = json.loads(os.environ.get("HEADRACE_SERVE", "null")) or installed
    if warehouse is not None:
        command = [part for part in command if not part.startswith("--warehouse=")]
        command.append(f"--warehouse={warehouse}")
    folder = tempfile.TemporaryDirectory(prefix="headrace-")
    path = Path(folder.name, "socket")
    import_path = os.pathsep.join(os.path.abspath(entry) for entry in sys.path)  # noqa: PTH100
    server = subprocess.Popen(
        [*command, f"--socket={path}"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"HEADRACE_PYTHON": sys.executable, "PYTHONPATH": import_path},
        start_new_session=True,  # Ctrl-C is for the query, and not for the server.
    )
    atexit.register(folder.cleanup)
    atexit.register(server.communicate)
    if not (server.stdout and server.stdout.readline()):
        raise RuntimeError(f"{command[0]} exited with status {server.wait()}")
    return path


def connect(socket: Path) -> SparkSession:
    """A session that is also what `SparkSession.builder.getOrCreate()` gives from now on."""
    os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
    channel: Any = SocketChannel(socket)
    session = SparkSession.builder.channelBuilder(channel).create()
    atexit.register(session.client.close)  # Before the server ends, or gRPC reports that.
    session.client.set_retry_policies([])
    session.client.disable_reattachable_execute()  # A socket loses no connection.
    PySparkLogger.getLogger("pyspark.sql.connect.logging").disabled = True

    def get_or_create(builder: Any) -> SparkSession:
        for key, value in builder._options.items():
            session.conf.set(key, value)
        return session

    pyspark.sql.SparkSession.Builder.getOrCreate = get_or_create  # type: ignore[method-assign,assignment]
    return session
