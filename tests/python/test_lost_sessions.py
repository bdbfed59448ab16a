"""A client whose session is gone must not go on in a new one, which lacks its USE and SET."""

import contextlib
import re
import uuid

import grpc
import pytest
from pyspark.errors import PySparkException
from pyspark.sql.connect import proto
from pyspark.sql.connect.session import SparkSession


@contextlib.contextmanager
def serving(project, port):
    with project.start("serve", f"--connect-port={port}", "--http-port=0") as process:
        try:
            yield re.search(r"sc://\S+", process.stdout.readline())[0]
        finally:
            process.terminate()


def test_nothing_runs_after_a_restart(project):
    project.sql(
        "CREATE SCHEMA scratch; CREATE TABLE t AS SELECT 1 AS n; "
        "CREATE TABLE scratch.t AS SELECT 2 AS n"
    )
    calls = [
        lambda spark: spark.sql("DELETE FROM t"),
        lambda spark: spark.table("t").schema,
        lambda spark: spark.conf.set("region", "north"),
        lambda spark: spark.interruptAll(),
    ]
    with serving(project, 0) as url:
        sessions = [SparkSession.builder.remote(url).create() for _ in calls]
        for session in sessions:
            session.sql("USE scratch")
    with serving(project, url.split(":")[-1]):
        for call, session in zip(calls, sessions, strict=True):
            with pytest.raises(PySparkException) as refusal:
                call(session)
            assert refusal.value.getCondition() == "INVALID_HANDLE.SESSION_CHANGED"
            session.stop()
    assert project.sql("FROM t UNION ALL FROM scratch.t ORDER BY n") == [(1,), (2,)]


def test_a_released_session_stays_closed(spark, server):
    spark.sql("CREATE TABLE kept AS SELECT 1 AS n")
    spark.client.release_session()
    with pytest.raises(PySparkException, match="SESSION_CLOSED"):
        spark.sql("DELETE FROM kept")
    assert server.column("FROM kept") == [1]


def test_allow_reconnect_admits_only_a_client_that_knew_no_earlier_session(spark):
    client = spark.client
    spark.conf.set("region", "north")
    user = client._config_request_with_metadata().user_context
    client._stub.ReleaseSession(
        proto.ReleaseSessionRequest(
            session_id=spark.session_id, user_context=user, allow_reconnect=True
        )
    )
    earlier, client._server_session_id = client._server_session_id, None
    assert spark.conf.get("region", "unset") == "unset"
    client._server_session_id = earlier
    with pytest.raises(PySparkException, match="SESSION_CHANGED"):
        spark.conf.get("region", "unset")


def test_reattaching_opens_no_session(spark):
    request = proto.ReattachExecuteRequest(session_id=str(uuid.uuid4()), operation_id="gone")
    with pytest.raises(grpc.RpcError, match="SESSION_NOT_FOUND"):
        next(spark.client._stub.ReattachExecute(request))
