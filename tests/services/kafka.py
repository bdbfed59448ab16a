"""The fixtures `kafka`, one real broker for the whole session, and `topic`."""

import shutil
import uuid
from pathlib import Path

import pytest
from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, Producer, TopicPartition
from confluent_kafka.admin import NewPartitions
from devkit import broker, peers, toolchain
from services.certificates import Identity

PASSWORD = 'open "sesame" \\ 1;'
SECURITY = "org.apache.kafka.common.security"
QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]


def token_recorder():
    source = Path(__file__).with_name("TokenRecorder.java")
    command = ["javac", "-proc:none", "-cp", broker.kafka_jars() / "*", source, "-d"]
    return toolchain.cached(
        "token-recorder",
        [source.read_text()],
        lambda folder: toolchain.run(*command, folder, env=peers.java_environment()),
    )


def quoted(text):
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


class Kafka(broker.Broker):
    """Beside `servers`, `addresses` has the listeners TLS, MTLS, SASL and SASL_TLS."""

    def __init__(self, folder):
        self.authority = Identity("authority")
        self.tokens = folder / "tokens"
        own = Identity("broker", self.authority, broker.HOST)
        (folder / "own.pem").write_text(own.key_pem() + own.certificate_pem())
        (folder / "trusted.pem").write_text(self.authority.certificate_pem())
        properties = {
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": folder / "own.pem",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": folder / "trusted.pem",
            "listener.name.mtls.ssl.client.auth": "required",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "allow.everyone.if.no.acl.found": "true",
            "super.users": "User:ANONYMOUS",
            "log.retention.ms": -1,  # Tests send records with times in 1970.
            "log.cleaner.backoff.ms": 200,
            "log.cleaner.dedupe.buffer.size": 4 << 20,
            "log.index.size.max.bytes": 1 << 20,
        }
        user = f"user_alice={quoted(PASSWORD)}".replace("\\", "\\\\")
        logins = {
            "plain": f"plain.PlainLoginModule required {user}",
            "scram-sha-256": "scram.ScramLoginModule required",
            "scram-sha-512": "scram.ScramLoginModule required",
            "oauthbearer": "oauthbearer.OAuthBearerLoginModule required",
        }
        for prefix in ("listener.name.sasl", "listener.name.sasl_tls"):
            properties[f"{prefix}.oauthbearer.sasl.server.callback.handler.class"] = "TokenRecorder"
            for mechanism, login in logins.items():
                properties[f"{prefix}.{mechanism}.sasl.jaas.config"] = f"{SECURITY}.{login};"
        super().__init__(
            folder,
            listeners={
                "TLS": "SSL",
                "MTLS": "SSL",
                "SASL": "SASL_PLAINTEXT",
                "SASL_TLS": "SASL_SSL",
            },
            properties=properties,
            java_options=[*QUICK_START, f"-Dtokens={self.tokens}"],
            classes=[token_recorder()],
        )

    def topic(self, partitions=1, config=None):
        """Makes a topic, and returns its name."""
        return self.create(f"t{uuid.uuid4().hex[:16]}", partitions, config)

    def grow(self, topic, partitions):
        self.admin.create_partitions([NewPartitions(topic, partitions)])[topic].result()
        self.settle(topic, partitions)

    def expire(self, topic, before_offset, partition=0):
        wanted = [TopicPartition(topic, partition, before_offset)]
        for done in self.admin.delete_records(wanted).values():
            done.result()

    def producer(self, config=None):
        common = {"bootstrap.servers": self.servers, "log_level": 0, "retry.backoff.ms": 10}
        return Producer(common | {"max.in.flight": 1} | (config or {}))

    def send(self, topic, records, config=None, **fields):
        """A record is a value, or a dict of value, key, partition, timestamp and headers."""
        producer, failures = self.producer(config), []
        producer.list_topics(topic)
        for count, record in enumerate(records, 1):
            record = fields | (record if isinstance(record, dict) else {"value": record})
            producer.produce(topic, on_delivery=lambda e, _: e and failures.append(e), **record)
            if count % 50_000 == 0:
                producer.flush()
        assert producer.flush(broker.PATIENCE_SECONDS) == 0
        assert failures == []

    def messages(self, topic):
        """All that the topic holds now, by partition and offset."""
        config = {"bootstrap.servers": self.servers, "group.id": "tests", "log_level": 0}
        quick = {"enable.partition.eof": True, "fetch.wait.max.ms": 5, "enable.auto.commit": False}
        consumer, found = Consumer(config | quick | {"fetch.queue.backoff.ms": 5}), []
        unread = set(consumer.list_topics(topic).topics[topic].partitions)
        consumer.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in unread])
        while unread:
            message = consumer.poll(broker.PATIENCE_SECONDS)
            if message.error():
                assert message.error().code() == KafkaError._PARTITION_EOF
                unread.discard(message.partition())
            else:
                found.append(message)
        consumer.close()
        return sorted(found, key=lambda message: (message.partition(), message.offset()))

    def values(self, topic):
        return [message.value() and message.value().decode() for message in self.messages(topic)]

    def read(self, topic=None, **options):
        """The SQL call that reads `topic`. An underscore in an option's name stands for a dot."""
        options = {"bootstrapServers": self.servers, **options}
        if topic:
            options["subscribe"] = topic
        arguments = (f"`{k.replace('_', '.')}` => {quoted(str(v))}" for k, v in options.items())
        return f"read_kafka({', '.join(arguments)})"


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kafka")
    with Kafka(folder) as running:
        yield running
    shutil.rmtree(folder / "logs")


@pytest.fixture
def topic(kafka):
    return kafka.topic()
