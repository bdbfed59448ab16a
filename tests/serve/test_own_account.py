"""A server with no users serves only the account that started it."""

import contextlib
import json
import os
import pwd
import re
import socket

import pytest
from pyspark.errors import PySparkException
from pyspark.sql.connect.client import DefaultChannelBuilder
from pyspark.sql.connect.session import SparkSession

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another account")


@contextlib.contextmanager
def another_account():
    """The sockets that this process opens meanwhile belong to `nobody`."""
    os.seteuid(pwd.getpwnam("nobody").pw_uid)
    try:
        yield
    finally:
        os.seteuid(0)


def has_ipv6():
    with contextlib.suppress(OSError), socket.create_server(("::1", 0), family=socket.AF_INET6):
        return True
    return False


@pytest.mark.parametrize("host", ["127.0.0.1", "::1"])
def test_http_turns_another_account_away(project, serve, host):
    if host == "::1" and not has_ipv6():
        pytest.skip("needs IPv6 on loopback")
    server = serve(f"--host={host}")
    assert server.sql("SELECT 1") == [["1"]]
    with another_account():
        status, text, _ = server.fetch("/api/headrace/sql", {"statement": "CREATE TABLE t (n INT)"})
        assert server.fetch("/health")[0] == 200
    assert status == 403
    assert "only the account that started it" in json.loads(text)["message"]
    assert project.sql("SHOW TABLES") == []

    project.sql("CREATE USER ana")
    server.token = project.call("token", "create", "ana")[0].strip()
    with another_account():
        assert server.sql("SELECT current_user()") == [["ana"]]


def session(url):
    """With a connection of its own, which gRPC would otherwise share among sessions."""
    channel = DefaultChannelBuilder(url, channelOptions=[("grpc.use_local_subchannel_pool", 1)])
    return SparkSession.builder.channelBuilder(channel).create()


def test_connect_turns_another_account_away(serve):
    url = re.search(r"sc://\S+", serve().greeting)[0]
    other = session(url)
    try:
        with another_account(), pytest.raises(PySparkException, match="only the account"):
            other.conf.get("spark.sql.ansi.enabled")
    finally:
        other.release_session_on_close = False
        other.stop()
    own = session(url)
    try:
        assert own.sql("SELECT 1").collect()[0][0] == 1
    finally:
        own.stop()
