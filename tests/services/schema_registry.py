"""The fixture `registry`: a stand-in for Confluent's Schema Registry, written from its API reference.

It checks no compatibility, and gives a schema back as it was registered.
"""

import base64
import contextlib
import json
import urllib.parse
import uuid

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient
from services.web import serve

USER_INFO = "key:s3cr3t/+"


class Registry:
    def __init__(self):
        self.url = None
        self.schemas = []
        self.subjects = {}
        # By a prefix such as ":.prod:", the registries that stand for other contexts.
        self.contexts = {}
        self.authorization = "Basic " + base64.b64encode(USER_INFO.encode()).decode()
        self.outage = lambda path: None
        self.paths = []

    def register(self, subject, schema, kind="AVRO", references=()):
        """Returns the schema's id."""
        text = schema if isinstance(schema, str) else json.dumps(schema)
        entry = {"schema": text} | ({} if kind == "AVRO" else {"schemaType": kind})
        entry |= {"references": list(references)} if references else {}
        if entry not in self.schemas:
            self.schemas.append(entry)
        number = self.schemas.index(entry) + 1
        if number not in self.subjects.setdefault(subject, []):
            self.subjects[subject].append(number)
        return number

    def version(self, subject, version):
        number = self.subjects[subject][version - 1]
        about = {"subject": subject, "version": version, "id": number, "guid": str(guid_of(number))}
        return self.schemas[number - 1] | about

    def route(self, method, parts, body):
        match method, parts:
            case "GET", ["schemas", "ids", number] if 0 < int(number) <= len(self.schemas):
                return self.schemas[int(number) - 1]
            case "GET", ["schemas", "guids", guid] if uuid.UUID(guid).int <= len(self.schemas):
                return self.schemas[uuid.UUID(guid).int - 1]
            case "POST", ["subjects", subject, "versions"]:
                kind = body.get("schemaType") or "AVRO"
                number = self.register(subject, body["schema"], kind, body.get("references"))
                return self.version(subject, self.subjects[subject].index(number) + 1)
            case _, ["subjects", subject, *_] if subject not in self.subjects:
                return {"error_code": 40401, "message": "Subject not found."}
            case "GET", ["subjects", subject, "versions", version]:
                count = len(self.subjects[subject])
                return self.version(subject, count if version == "latest" else int(version))
            case "POST", ["subjects", subject]:
                for version, number in enumerate(self.subjects[subject], 1):
                    if self.schemas[number - 1]["schema"] == body["schema"]:
                        return self.version(subject, version)
        return {"error_code": 40403, "message": "Schema not found"}

    def answer(self, request, body):
        self.paths.append(request.path)
        if failure := self.outage(request.path):
            return failure
        if request.headers["authorization"] != self.authorization:
            return 401, json.dumps({"error_code": 401, "message": "Unauthorized"})
        parts = [urllib.parse.unquote(part) for part in request.path.split("?")[0].split("/")[1:]]
        if parts[0] == "associations":
            return 200, "[]"
        asked = urllib.parse.unquote(request.path)
        prefix = next((prefix for prefix in self.contexts if prefix in asked), "")
        parts = [part.removeprefix(prefix) for part in parts]
        result = self.contexts.get(prefix, self).route(
            request.command, parts, json.loads(body or "{}")
        )
        return 404 if "error_code" in result else 200, json.dumps(result)

    def client(self):
        return SchemaRegistryClient({"url": self.url, "basic.auth.user.info": USER_INFO})

    def options(self, subject, **more):
        """For from_avro and its kin. An underscore in an option's name stands for a dot."""
        options = {
            "schema.registry.address": self.url,
            "schema.registry.subject": subject,
            "confluent.schema.registry.basic.auth.credentials.source": "USER_INFO",
            "confluent.schema.registry.basic.auth.user.info": USER_INFO,
            "confluent.schema.registry.retries.wait.ms": 1,
        }
        return options | {name.replace("_", "."): value for name, value in more.items()}

    def map(self, subject, **more):
        """The same, as SQL."""
        entries = self.options(subject, **more).items()
        return "map({})".format(", ".join(f"'{name}', '{value}'" for name, value in entries))


def guid_of(number):
    return uuid.UUID(int=number)


@contextlib.contextmanager
def running(tls=None):
    made = Registry()
    with serve(made.answer, tls) as made.url:
        yield made


@pytest.fixture
def registry():
    with running() as made:
        yield made
