"""Clients that keep a connection open, or that vanish."""

import contextlib
import http.client
import re
import resource
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest


def test_health_is_answered_beside_a_thousand_open_connections(serve):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 8192), most))
    server = serve()
    with contextlib.ExitStack() as stack:
        for _ in range(1000):
            connection = http.client.HTTPConnection(urlsplit(server.url).netloc, timeout=60)
            stack.callback(connection.close)
            connection.request("GET", "/health")
            assert connection.getresponse().status == 200
        assert server.fetch("/health")[0] == 200


@pytest.mark.unsanitized
def test_the_queries_of_dead_clients_are_dropped_when_memory_is_short(project, serve):
    server = serve("--memory", "200MB")
    address = re.search(r"sc://\S+", server.greeting)[0]
    client = f"""
import os
from pyspark.sql import SparkSession
spark = SparkSession.builder.remote("{address}").create()
next(spark.range(10**9).selectExpr("md5(string(id))").toLocalIterator())
os._exit(0)
"""

    def resident_mb():
        return int(Path(f"/proc/{server.process.pid}/statm").read_text().split()[1]) // 256

    for _ in range(6):
        subprocess.run([sys.executable, project.write("../client.py", client)], check=True)
    # Each would keep 32 MB of results, beside the 100 MB or so of a server at rest.
    server.until(lambda: resident_mb() < 250)
