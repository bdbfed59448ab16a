"""A file stream that takes S3's notifications from SQS in place of listing."""

import json
import re
import uuid

import pytest
from services.aws import REGION

STREAM = """CREATE STREAMING TABLE t (CONSTRAINT sane EXPECT (n < ${{limit}}) ON VIOLATION FAIL UPDATE)
    AS SELECT * FROM STREAM read_files('s3://{}/in/*/', format => 'json', maxFilesPerTrigger => 1,
    useNotifications => true, queueUrl => '{}' {})"""


class Landing:
    def __init__(self, project, moto):
        self.project, self.s3, self.sqs = project, moto("s3"), moto("sqs")
        self.bucket = uuid.uuid4().hex
        self.s3.create_bucket(
            Bucket=self.bucket, CreateBucketConfiguration={"LocationConstraint": REGION}
        )
        self.queue = self.sqs.create_queue(QueueName=self.bucket)["QueueUrl"]
        self.define()

    def define(self, options=""):
        self.project.define(STREAM.format(self.bucket, self.queue, options))

    def attributes(self):
        return self.sqs.get_queue_attributes(QueueUrl=self.queue, AttributeNames=["All"])[
            "Attributes"
        ]

    def notify(self):
        rule = {"QueueArn": self.attributes()["QueueArn"], "Events": ["s3:ObjectCreated:*"]}
        self.s3.put_bucket_notification_configuration(
            Bucket=self.bucket, NotificationConfiguration={"QueueConfigurations": [rule]}
        )

    def put(self, key, **row):
        self.s3.put_object(Bucket=self.bucket, Key=key, Body=json.dumps(row))

    def send(self, body):
        self.sqs.send_message(QueueUrl=self.queue, MessageBody=body)

    def update(self):
        self.project.run("--conf", "limit=100")
        return self.project.column("SELECT n FROM t ORDER BY n")


def backdate(project, key, millis):
    """Moves a time in the stream's position into the past."""
    manifest = max(project.table_path("t").glob("_headrace/*/*/*.json"))
    text, count = re.subn(
        rf'({key}\\?":\s*)(\d+)',
        lambda found: f"{found[1]}{int(found[2]) - millis}",
        manifest.read_text(),
    )
    assert count == 1
    manifest.write_text(text)


@pytest.fixture
def landing(project, moto):
    return Landing(project, moto)


def test_files_come_from_the_queue_once_the_first_listing_is_read(project, landing):
    for n in (1, 2):
        landing.put(f"in/a/{n}.json", n=n)
    assert "sane" in project.fails("run", "--conf", "limit=2")
    assert landing.update() == [1, 2]
    landing.put("in/a/unannounced.json", n=3)
    landing.notify()
    landing.put("in/b/4 +é.json", n=4, more="a new column restarts the flow")
    landing.put("in/b/_hidden.json", n=5)
    landing.put("out/b/6.json", n=6)
    assert landing.update() == [1, 2, 4]
    counts = landing.attributes()
    assert counts["ApproximateNumberOfMessages"] == "0"
    assert counts["ApproximateNumberOfMessagesNotVisible"] == "0"
    landing.define(", backfillInterval => '1 second'")
    assert landing.update() == [1, 2, 3, 4]


def test_it_lists_again_when_messages_may_have_expired_or_were_about_other_paths(project, landing):
    landing.put("in/a/1.json", n=1)
    assert landing.update() == [1]
    landing.put("in/a/2.json", n=2)
    assert landing.update() == [1]
    backdate(project, "drainedAt", 5 * 86_400_000)
    assert landing.update() == [1, 2]
    landing.put("in/a/3.json", n=3)
    landing.define(", pathGlobFilter => '*.json'")
    assert landing.update() == [1, 2, 3]


def test_messages_outlive_a_failure_and_may_be_repeated_wrapped_or_strange(project, landing):
    landing.put("in/a/1.json", n=1)
    assert landing.update() == [1]
    for n in (2, 3):
        landing.put(f"in/a/{n}.json", n=n)
    for key in ("1", "2", "2", "gone"):
        event = {"bucket": {"name": landing.bucket}, "object": {"key": f"in/a/{key}.json"}}
        landing.send(json.dumps({"Message": json.dumps({"Records": [{"s3": event}]})}))
    assert "sane" in project.fails("run", "--conf", "limit=2")
    assert landing.update() == [1, 2]
    landing.send("hello")
    assert landing.update() == [1, 2, 3]


def test_streams_that_share_a_queue_lose_no_file(project, landing):
    other = STREAM.format(landing.bucket, landing.queue, "").replace("TABLE t", "TABLE u")
    project.write("other.sql", other)
    landing.notify()
    for n in (1, 2, 3):
        landing.put(f"in/a/{n}.json", n=n)
        assert landing.update() == project.column("SELECT n FROM u ORDER BY n") == [1, 2, 3][:n]


def test_it_lists_each_hour_for_what_another_reader_took(project, landing):
    landing.put("in/a/1.json", n=1)
    assert landing.update() == [1]
    landing.put("in/a/2.json", n=2)
    backdate(project, "listedAt", 3_600_000)
    assert landing.update() == [1, 2]
