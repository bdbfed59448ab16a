"""Kinesis as moto plays it, and as a mock plays what moto lacks."""

import datetime
import hashlib
import json
import signal
import time
import urllib.parse
import uuid

import pytest
from botocore.eventstream import EventStreamBuffer
from harness import PATIENCE_SECONDS, Running
from services.aws import KEY, SECRET
from services.kafka import quoted
from services.kinesis_mock import KinesisMock, event
from services.web import serve

MODES = pytest.mark.parametrize("mode", ["polling", "efo"])
pytestmark = pytest.mark.usefixtures("aws")


def copy(project, **options):
    arguments = ", ".join(f"{name} => {quoted(str(value))}" for name, value in options.items())
    project.define(
        "CREATE STREAMING TABLE t AS SELECT *, CAST(data AS STRING) AS text "
        f"FROM STREAM read_kinesis({arguments})"
    )


def copied(project):
    project.run()
    return sorted(project.column("SELECT text FROM t"))


def texts(numbers):
    return sorted(map(str, numbers))


@pytest.fixture
def client(moto):
    return moto("kinesis")


@pytest.fixture
def stream(client):
    name = uuid.uuid4().hex
    client.create_stream(StreamName=name, ShardCount=3)
    return name


def put(client, stream, numbers):
    records = [{"Data": str(n).encode(), "PartitionKey": f"é{n}"} for n in numbers]
    time.sleep(0.002)
    client.put_records(StreamName=stream, Records=records)


@pytest.fixture
def mock(aws):
    service = KinesisMock()
    with serve(service.answer) as url:
        aws.setenv("AWS_ENDPOINT_URL_KINESIS", url)
        yield service


def test_columns_and_resuming(project, client, stream):
    first = client.put_record(StreamName=stream, Data=b"\xff\0", PartitionKey="é")
    copy(project, streamName=stream, initialPosition="TRIM_HORIZON", maxRecordsPerFetch=20)
    project.run()
    age = "abs(unix_seconds(now()) - unix_seconds(approximateArrivalTimestamp)) < 3600"
    assert project.sql(
        f"SELECT partitionKey, hex(data), stream, shardId, sequenceNumber, {age} FROM t"
    ) == [("é", "FF00", stream, first["ShardId"], first["SequenceNumber"], True)]
    put(client, stream, range(100))
    assert copied(project)[:-1] == texts(range(100))
    version = project.delta("t").version()
    project.run()
    assert project.delta("t").version() == version


def test_latest_is_fixed_by_the_first_run(project, client, stream):
    put(client, stream, range(10))
    copy(project, streamName=stream)
    assert copied(project) == []
    put(client, stream, range(10, 20))
    assert copied(project) == texts(range(10, 20))


def test_two_streams_by_arn_from_python_with_a_role(project, client, stream, aws):
    client.create_stream(StreamName=f"{stream}2", ShardCount=1)
    arns = []
    for number, name in enumerate((stream, f"{stream}2")):
        put(client, name, [number])
        arns.append(client.describe_stream(StreamName=name)["StreamDescription"]["StreamARN"])
    for name in ("AWS_REGION", "AWS_DEFAULT_REGION", "AWS_ACCESS_KEY_ID"):
        aws.delenv(name)
    project.write(
        "p.py",
        f"""
        import dlt

        @dlt.table
        def t():
            return spark.readStream.format("kinesis").options(
                streamARN="{",".join(arns)}", initialPosition="earliest", awsAccessKey="a",
                awsSecretKey="b", roleArn="arn:aws:iam::123456789012:role/reader", shardsPerTask=2,
            ).load().selectExpr("CAST(data AS STRING) AS text")
        """,
    )
    assert copied(project) == ["0", "1"]


@pytest.mark.parametrize(
    "position",
    [
        {"at_timestamp": "2020-06-25 17:23:45"},
        {"at_timestamp": "06/25/2020 10:23:45 PDT"},
        {"at_timestamp": "25.06.2020 19:23:45 +0200", "format": "dd.MM.yyyy HH:mm:ss ZZZ"},
    ],
)
def test_starting_at_a_time(project, mock, position):
    shard = mock.add_shard()
    mock.put(shard, "before", "then")
    then = datetime.datetime(2020, 6, 25, 17, 23, 45, tzinfo=datetime.UTC).timestamp()
    for record, seconds in zip(mock.records[shard], (then - 0.001, then), strict=True):
        record["ApproximateArrivalTimestamp"] = seconds
    copy(project, streamName="s", initialPosition=json.dumps(position))
    assert copied(project) == ["then"]


@MODES
def test_latest_by_a_clock_that_is_ahead_of_the_services(project, mock, mode):
    shard = mock.add_shard()
    mock.behind_hours = 0.05
    copy(project, streamName="s", consumerMode=mode)
    assert copied(project) == []
    mock.behind_hours = 0
    mock.put(shard, 1)
    assert copied(project) == ["1"]


@pytest.mark.parametrize(
    ("setting", "hours"), [("skew_hours", -3), ("skew_hours", 30), ("behind_hours", 0.001)]
)
def test_a_wrong_local_clock_loses_no_record(project, mock, setting, hours):
    setattr(mock, setting, hours)
    shard = mock.add_shard()
    mock.put(shard, "old")
    mock.records[shard][0]["ApproximateArrivalTimestamp"] -= 60
    copy(project, streamName="s", maxRecordsPerFetch=1)
    assert copied(project) == []
    mock.put(shard, 1, 2, 3)
    assert copied(project) == ["1", "2", "3"]


def test_records_that_expire_under_a_running_flow(project, mock):
    shard = mock.add_shard()
    mock.put(shard, "read")
    copy(project, streamName="s", initialPosition="earliest")
    with project.start("run", "--continuous") as process:
        try:
            Running(process, project.folder / "pipeline.sql").until(
                lambda: project.column("SELECT text FROM t"), ["read"]
            )
            process.send_signal(signal.SIGSTOP)
            mock.put(shard, "lost")
            mock.skew_hours, mock.expired[shard] = 30, 2
            mock.put(shard, "later")
            process.send_signal(signal.SIGCONT)
            assert "KINESIS_DATA_LOSS" in process.communicate(timeout=PATIENCE_SECONDS)[1]
        finally:
            process.kill()
    assert project.column("SELECT text FROM t") == ["read"]


@MODES
def test_parents_are_read_before_their_children(project, mock, mode):
    root = mock.add_shard()
    mock.put(root, 0, 1)
    options = {"consumerMode": mode, "maxRecordsPerFetch": 2}
    copy(project, streamName="s", initialPosition="earliest", **options)
    assert copied(project) == ["0", "1"]
    mock.put(root, *range(2, 9))
    left, right = mock.add_shard(root), mock.add_shard(root)
    mock.put(left, 10)
    mock.put(right, *range(10, 15))
    merged = mock.add_shard(left, right)
    mock.put(merged, 20)
    project.run()
    order = [int(text) for text in project.column("SELECT text FROM t") if int(text) > 1]
    assert sorted(order) == [*range(2, 9), 10, *range(10, 15), 20]
    assert [n // 10 for n in order] == sorted(n // 10 for n in order)
    del mock.parents[root], mock.parents[left]
    mock.put(merged, 21)
    assert copied(project) == texts([0, 1, *order, 21])
    assert len(mock.consumers) == (mode == "efo")


@MODES
def test_passing_faults_lose_and_repeat_nothing(project, mock, mode):
    mock.put(mock.add_shard(), *range(7))
    mock.faults |= {
        "ListShards": ["LimitExceededException"],
        "GetRecords": [
            *(None, "ProvisionedThroughputExceededException", "InternalFailure"),
            *(None, "ExpiredIteratorException"),
        ],
        "SubscribeToShard": ["ResourceInUseException"],
        "event": [None, "InternalFailureException"],
    }
    copy(
        project, streamName="s", initialPosition="earliest", consumerMode=mode, maxRecordsPerFetch=2
    )
    assert copied(project) == texts(range(7))
    assert mock.faults["event" if mode == "efo" else "GetRecords"] == []


def test_consumers(project, mock):
    mock.add_shard()
    copy(project, streamName="s", consumerMode="efo", registeredConsumerId="mine")
    assert "Consumer mine not found" in project.fails("run")
    copy(project, streamName="s", consumerMode="efo", consumerName="c")
    project.run()
    assert list(mock.consumers) == ["headrace_c"]
    copy(
        project,
        streamName="s",
        consumerMode="efo",
        consumerName="c",
        requireConsumerDeregistration="true",
    )
    project.run()
    assert mock.consumers == {}


def aggregate(values):
    def field(number, content):
        return bytes([number << 3 | 2, len(content)]) + content

    records = (field(3, bytes([1 << 3, n % 2]) + field(3, str(n).encode())) for n in values)
    message = field(1, b"even") + field(1, b"odd") + b"".join(records)
    return b"\xf3\x89\x9a\xc2" + message + hashlib.md5(message).digest()


def test_aggregates_are_unpacked_also_across_epochs_and_runs(project, mock):
    damaged = aggregate([1])[:-1] + b"?"
    mock.put(mock.add_shard(), aggregate(range(5000)), damaged)
    copy(project, streamName="s", initialPosition="earliest", fetchBufferSize=1)
    whole = (project.folder / "pipeline.sql").read_text()
    project.define(
        whole.replace(" AS text", " AS text, assert_true(data <> X'33303030') IS NULL AS ok")
    )
    project.fails("run")
    assert project.column("SELECT count(*) FROM t") == [2048]
    project.define(whole)
    project.run()
    assert project.sql(
        "SELECT partitionKey, count(*), count(DISTINCT data), count(DISTINCT sequenceNumber) "
        "FROM t GROUP BY 1 ORDER BY 1"
    ) == [("even", 2500, 2500, 1), ("key", 1, 1, 1), ("odd", 2500, 2500, 1)]


def test_records_that_may_have_expired(project, mock):
    shard = mock.add_shard()
    mock.behind_hours = 30
    mock.put(shard, "old")
    mock.faults["GetRecords"] = [None, "AccessDeniedException"]
    copy(project, streamName="s", initialPosition="earliest", fetchBufferSize=1)
    assert "AccessDeniedException" in project.fails("run")
    assert "30 hours ago, and keeps records for 24" in project.fails("run")
    mock.retention_hours = 48
    assert copied(project) == ["old"]
    mock.put(mock.add_shard(), "new")
    del mock.parents[shard]
    assert f"{shard} of s is gone" in project.fails("run")
    copy(project, streamName="s", failOnDataLoss="false")
    assert copied(project) == ["new", "old"]


def test_a_wrong_key_is_reported_without_secrets(project, mock):
    copy(
        project, streamName="s", awsAccessKey=KEY, awsSecretKey="hunter2", awsSessionToken="hunter3"
    )
    error = project.fails("run")
    assert "InvalidSignatureException" in error
    assert "hunter" not in error + str(project.sql("SELECT * FROM event_log(TABLE(t))"))


def granted(action, expiration="2099-01-01T00:00:00Z"):
    """STS's answer, with the keys that the mock of Kinesis takes."""
    keys = f"<AccessKeyId>{KEY}</AccessKeyId><SecretAccessKey>{SECRET}</SecretAccessKey>"
    rest = f"<SessionToken>t</SessionToken><Expiration>{expiration}</Expiration>"
    result = f"<{action}Result><Credentials>{keys}{rest}</Credentials></{action}Result>"
    return 200, f"<{action}Response>{result}</{action}Response>"


@pytest.mark.parametrize("source", ["profile", "process", "container", "web identity"])
def test_credentials_from_the_environment(project, mock, aws, source, tmp_path):
    found = {"AccessKeyId": KEY, "SecretAccessKey": SECRET, "Expiration": "2099-01-01T00:00:00Z"}

    def answer(request, body):
        if b"WebIdentityToken=pass%2B&" in body:
            return granted("AssumeRoleWithWebIdentity")
        is_known = request.headers["authorization"] == "pass+"
        return (200, json.dumps(found | {"Token": "t"})) if is_known else (401, "")

    mock.put(mock.add_shard(), "read")
    copy(project, streamName="s", initialPosition="earliest")
    aws.delenv("AWS_ACCESS_KEY_ID")
    assert "found no AWS credentials" in project.fails("run")
    token = project.write("token", "pass+\n")
    (tmp_path / "aws-credentials").write_text(
        f"[other]\naws_access_key_id=x\n[p]\naws_access_key_id = {KEY}\naws_secret_access_key = {SECRET}\n"
    )
    printed = project.write("printed", json.dumps(found | {"Version": 1}))
    (tmp_path / "aws-config").write_text(f"[profile q]\ncredential_process = cat {printed}\n")
    with serve(answer) as url:
        for name, value in {
            "profile": {"PROFILE": "p"},
            "process": {"PROFILE": "q"},
            "container": {
                "CONTAINER_CREDENTIALS_FULL_URI": url,
                "CONTAINER_AUTHORIZATION_TOKEN_FILE": token,
            },
            "web identity": {"WEB_IDENTITY_TOKEN_FILE": token, "ENDPOINT_URL_STS": url},
        }[source].items():
            aws.setenv(f"AWS_{name}", str(value))
        assert copied(project) == ["read"]


@pytest.mark.parametrize("lasts", [True, False])
def test_a_role_is_assumed_again_only_when_it_expires(project, mock, lasts):
    forms = []

    def answer(request, body):
        assert "Credential=own/" in request.headers["authorization"]
        forms.append(dict(urllib.parse.parse_qsl(body.decode())))
        return granted("AssumeRole") if lasts else granted("AssumeRole", "2020-01-01T00:00:00Z")

    mock.put(mock.add_shard(), "read")
    with serve(answer) as url:
        own = {"awsAccessKey": "own", "awsSecretKey": "b", "stsEndpoint": url}
        role = {"roleArn": "arn:r", "roleSessionName": "mine", "roleExternalId": "e"}
        copy(project, streamName="s", initialPosition="earliest", **own, **role)
        assert copied(project) == ["read"]
    assert (len(forms) == 1) == lasts
    asked = [forms[0][key] for key in ("RoleArn", "RoleSessionName", "ExternalId")]
    assert asked == list(role.values())


@pytest.mark.parametrize(("status", "kind"), [(403, "AWS_ACCESS_DENIED"), (503, "UNAVAILABLE")])
def test_a_refused_role_is_reported_without_secrets(project, mock, status, kind):
    refusal = "<Error><Code>AccessDenied</Code><Message>hunter2</Message></Error>"
    with serve(lambda *_: (status, f"<ErrorResponse>{refusal}</ErrorResponse>")) as url:
        copy(project, streamName="s", roleArn="arn:r", stsEndpoint=url)
        error = project.fails("run")
    assert kind in error
    assert f"STS did not grant the role arn:r: AccessDenied (HTTP {status})" in error
    assert "hunter" not in error


def test_an_unreachable_endpoint_and_a_missing_stream(project, moto):
    copy(project, streamName="absent")
    assert "ResourceNotFoundException" in project.fails("run")
    copy(project, streamName="s", endpoint="http://127.0.0.1:1")
    error = project.fails("run")
    assert "SERVER_UNAVAILABLE" in error
    assert "ListShards at http://127.0.0.1:1" in error


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"streamName": ""}, "exactly one of"),
        ({"streamARN": "s"}, "exactly one of"),
        ({"initialPosition": "at_timestamp"}, "`initialPosition` must be"),
        ({"initialPosition": '{"at_timestamp": 5}'}, "`initialPosition` must be"),
        ({"consumerMode": "push"}, "polling or efo"),
        ({"region": "a.example/"}, "is no AWS region"),
        ({"endpoint": "http://127.0.0.1/path"}, "should be like"),
        ({"awsAccessKey": "a"}, "go together"),
        ({"maxFetchRate": "3"}, "at most 2"),
        ({"serviceCredential": "c"}, "UNSUPPORTED_FEATURE"),
    ],
)
def test_wrong_options(project, options, words):
    copy(project, **{"streamName": "s"} | options)
    assert words in project.fails("dry-run")


def test_the_mock_frames_events_as_botocore_reads_them():
    buffer = EventStreamBuffer()
    buffer.add_data(event("event", "Name", {"a": 1}))
    message = next(buffer)
    assert (message.headers[":event-type"], message.payload) == ("Name", b'{"a": 1}')
