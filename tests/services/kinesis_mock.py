"""What moto lacks of Kinesis: closed shards that keep their records and end, enhanced fan-out,
throttling, expiry, and the checking of signatures. It follows AWS's API reference."""

import base64
import calendar
import email.utils
import json
import struct
import time
import zlib
from collections import defaultdict

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from services.aws import KEY, REGION, SECRET

ARN = f"arn:aws:kinesis:{REGION}:123456789012:stream/s"


class Refusal(Exception):
    pass


def event(kind, name, payload):
    fields = {":message-type": kind, f":{kind}-type": name, ":content-type": "application/json"}
    headers = b"".join(
        struct.pack(f">B{len(k)}sBH{len(v)}s", len(k), k.encode(), 7, len(v), v.encode())
        for k, v in fields.items()
    )
    body = headers + json.dumps(payload).encode()
    message = struct.pack(">II", len(body) + 16, len(headers))
    message += struct.pack(">I", zlib.crc32(message)) + body
    return message + struct.pack(">I", zlib.crc32(message))


def signature_of(request, body):
    """The one that botocore would have made."""
    names = request.headers["authorization"].split("SignedHeaders=")[1].split(",")[0].split(";")
    headers = {name: request.headers[name] for name in names}
    copy = AWSRequest("POST", f"http://{headers['host']}/", headers, body)
    copy.context["timestamp"] = headers["x-amz-date"]
    auth = SigV4Auth(Credentials(KEY, SECRET), "kinesis", REGION)
    return auth.signature(auth.string_to_sign(copy, auth.canonical_request(copy)), copy)


class KinesisMock:
    """One stream, "s". `faults` has, for each action, exceptions to answer its next calls with."""

    def __init__(self):
        self.parents, self.records, self.closed, self.consumers = {}, {}, set(), {}
        self.faults = defaultdict(list)
        # How far the stamps of records lag behind `clock`, which also dates the responses.
        self.behind_hours = 0
        self.skew_hours = 0
        self.expired = defaultdict(int)
        self.retention_hours = 24
        self.count = 0

    def clock(self):
        return time.time() + self.skew_hours * 3600

    def add_shard(self, *parents):
        # Children sort before their parents, so that no order comes about by chance.
        shard = f"shardId-{99 - len(self.parents):012}"
        self.records[shard] = []
        self.parents[shard] = dict(
            zip(("ParentShardId", "AdjacentParentShardId"), parents, strict=False)
        )
        self.closed.update(parents)
        return shard

    def put(self, shard, *values):
        for value in values:
            self.count += 1
            self.records[shard].append(
                {
                    "SequenceNumber": str(10**55 + self.count),
                    "PartitionKey": "key",
                    "Data": base64.b64encode(
                        value if isinstance(value, bytes) else str(value).encode()
                    ).decode(),
                    "ApproximateArrivalTimestamp": self.clock() - self.behind_hours * 3600,
                }
            )

    def answer(self, request, body):
        action = request.headers["x-amz-target"].removeprefix("Kinesis_20131202.")
        request.date_time_string = lambda: email.utils.formatdate(self.clock(), usegmt=True)
        signed = calendar.timegm(time.strptime(request.headers["x-amz-date"], "%Y%m%dT%H%M%SZ"))
        try:
            if abs(signed - self.clock()) > 300:
                raise Refusal("InvalidSignatureException", "Signature expired")
            if not request.headers["authorization"].endswith(signature_of(request, body)):
                raise Refusal("InvalidSignatureException", f"wrong signature\n\n{request.headers}")
            if self.faults[action] and (fault := self.faults[action].pop(0)):
                raise Refusal(fault, "as the test wished")
            reply = getattr(self, action)(**json.loads(body))
        except Refusal as refusal:
            name, message = refusal.args
            status = 500 if name == "InternalFailure" else 400
            return status, json.dumps({"__type": name, "message": message})
        return 200, json.dumps(reply) if isinstance(reply, dict) else reply

    def index_of(self, shard, kind, number=None, timestamp=0):
        if kind == "AFTER_SEQUENCE_NUMBER":
            return sum(int(r["SequenceNumber"]) <= int(number) for r in self.records[shard])
        assert kind in ("TRIM_HORIZON", "AT_TIMESTAMP")
        if timestamp > self.clock() - self.behind_hours * 3600:
            message = "timestampInMillis cannot be greater than the currentTimestampInMillis"
            raise Refusal("InvalidArgumentException", message)
        return sum(r["ApproximateArrivalTimestamp"] < timestamp for r in self.records[shard])

    def page(self, shard, index, limit):
        """The response's common part, and whether the shard ends with it."""
        closed, left = shard in self.closed, self.records[shard][index:]
        behind = 1000 if len(left) > limit else 0
        reply = {"Records": left[:limit], "MillisBehindLatest": behind}
        return reply, closed and not behind

    def ListShards(self, StreamName=None, NextToken=None):
        assert (StreamName, bool(NextToken)) in (("s", False), (None, True))
        first, shards = int(NextToken or 0), sorted(self.parents)
        reply = {"Shards": [{"ShardId": s} | self.parents[s] for s in shards[first : first + 2]]}
        return reply | ({"NextToken": str(first + 2)} if first + 2 < len(shards) else {})

    def DescribeStreamSummary(self, StreamName):
        summary = {"StreamARN": ARN, "RetentionPeriodHours": self.retention_hours}
        return {"StreamDescriptionSummary": summary}

    def GetShardIterator(
        self, StreamName, ShardId, ShardIteratorType, StartingSequenceNumber=None, Timestamp=0
    ):
        index = self.index_of(ShardId, ShardIteratorType, StartingSequenceNumber, Timestamp)
        return {"ShardIterator": f"{ShardId} {index}"}

    def GetRecords(self, ShardIterator, Limit):
        shard, index = ShardIterator.split()
        index = max(int(index), self.expired[shard])
        reply, ends = self.page(shard, index, Limit)
        following = f"{shard} {index + len(reply['Records'])}"
        return reply if ends else reply | {"NextShardIterator": following}

    def RegisterStreamConsumer(self, StreamARN, ConsumerName):
        self.consumers[ConsumerName] = f"{StreamARN}/consumer/{ConsumerName}:1"
        return {
            "Consumer": {"ConsumerARN": self.consumers[ConsumerName], "ConsumerStatus": "CREATING"}
        }

    def DescribeStreamConsumer(self, StreamARN, ConsumerName):
        if ConsumerName not in self.consumers:
            raise Refusal("ResourceNotFoundException", f"Consumer {ConsumerName} not found")
        description = {"ConsumerARN": self.consumers[ConsumerName], "ConsumerStatus": "ACTIVE"}
        return {"ConsumerDescription": description}

    def DeregisterStreamConsumer(self, ConsumerARN):
        self.consumers = {name: arn for name, arn in self.consumers.items() if arn != ConsumerARN}
        return ""

    def SubscribeToShard(self, ConsumerARN, ShardId, StartingPosition):
        assert ConsumerARN in self.consumers.values()
        start = StartingPosition
        index = self.index_of(
            ShardId, start["Type"], start.get("SequenceNumber"), start.get("Timestamp", 0)
        )
        return self.events(ShardId, index)

    def events(self, ShardId, index):
        yield event("event", "initial-response", {})
        for _ in range(3):
            if self.faults["event"] and (fault := self.faults["event"].pop(0)):
                yield event("exception", fault, {"message": "as the test wished"})
                return
            reply, ends = self.page(ShardId, index, 2)
            index += len(reply["Records"])
            last = self.records[ShardId][index - 1]["SequenceNumber"] if index else "0"
            message = event(
                "event",
                "SubscribeToShardEvent",
                reply | {"ContinuationSequenceNumber": None if ends else last},
            )
            yield message[:20]
            time.sleep(0.01)
            yield message[20:]
