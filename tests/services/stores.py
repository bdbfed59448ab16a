"""The fixtures `s3`, `azure`, `gcs` and `store`, which is each in turn: a real server behind a proxy that
injects faults, with the `project`'s warehouse in it."""

import base64
import contextlib
import hmac
import http.client
import threading
import uuid
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, urlencode

import pytest
from devkit import stores
from devkit.broker import HOST
from services import google

BUCKET = "lake"


@dataclass
class Request:
    method: str
    path: str
    headers: dict[str, str]

    def commits_to(self, table):
        return self.method == "PUT" and f"/{table}/_delta_log/0" in self.path


class Relay(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        request = Request(self.command, self.path, {k.lower(): v for k, v in self.headers.items()})
        self.server.requests.append(request)
        fault = self.server.fault(request)
        if self.server.is_google:
            fault = google.to_s3(request, body) or fault
        if isinstance(fault, int):
            return self.answer(fault, {"Content-Length": "0"}, b"")
        if fault == "garbled":
            return self.answer(
                409, {"Content-Type": "application/xml", "Content-Length": "1"}, b"?"
            )
        if fault != "dropped":
            upstream = http.client.HTTPConnection(HOST, self.server.upstream)
            upstream.request(request.method, request.path, body, request.headers)
            reply = upstream.getresponse()
            content, headers = reply.read(), dict(reply.getheaders())
            upstream.close()
            if headers.pop("Transfer-Encoding", None):
                headers["Content-Length"] = str(len(content))
            if self.server.is_google:
                headers = google.from_s3(headers)
        if fault == "failed late":
            return self.answer(500, {"Content-Length": "0"}, b"")
        if fault in (None, "cut"):
            self.answer(reply.status, headers, content[: len(content) // 2 if fault else None])
        self.close_connection = fault is not None

    def answer(self, status, headers, content):
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_PUT = do_POST = do_HEAD = do_DELETE = relay


class Proxy(ThreadingHTTPServer):
    """`fault` sees each request, may change or delay it, and returns None, a status to answer with
    instead, "dropped", "garbled", or for a request that takes effect: "lost", "cut" or
    "failed late"."""

    request_queue_size = 128

    def __init__(self, upstream, url):
        super().__init__((HOST, 0), Relay)
        self.upstream, self.url = upstream, url
        self.is_google = url.startswith("gs:")
        self.requests = []
        self.fault = lambda request: None
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def handle_error(self, request, client_address):
        """Tests kill clients."""

    def close(self):
        self.shutdown()
        self.server_close()


def s3_client(port):
    import boto3

    return boto3.Session(stores.KEY, stores.SECRET, region_name=stores.REGION).client(
        "s3", endpoint_url=f"http://{HOST}:{port}"
    )


@pytest.fixture(scope="session")
def seaweedfs(tmp_path_factory):
    with stores.seaweedfs(tmp_path_factory.mktemp("seaweedfs")) as server:
        s3_client(server.port).create_bucket(Bucket=BUCKET)
        yield server


def azure_put(port, path, content=b"", **query):
    """With an account's shared access signature."""
    grant = {"sp": "wc", "ss": "b", "srt": "co", "st": "", "se": "2999-01-01", "sip": "", "spr": ""}
    grant["sv"] = "2019-12-12"
    text = "\n".join([stores.ACCOUNT, *grant.values(), ""]).encode()
    grant["sig"] = base64.b64encode(
        hmac.digest(base64.b64decode(stores.ACCOUNT_KEY), text, "sha256")
    )
    query |= {name: value for name, value in grant.items() if value}
    with contextlib.closing(http.client.HTTPConnection(HOST, port)) as connection:
        url = f"/{stores.ACCOUNT}/{quote(path)}?{urlencode(query)}"
        connection.request("PUT", url, content, {"x-ms-blob-type": "BlockBlob"})
        assert connection.getresponse().status == 201


@pytest.fixture(scope="session")
def azurite(tmp_path_factory):
    with stores.azurite(tmp_path_factory.mktemp("azurite")) as server:
        azure_put(server.port, BUCKET, restype="container")
        yield server


def serve(project, monkeypatch, server, root, environment, upload):
    folder = uuid.uuid4().hex
    proxy = Proxy(server.port, f"{root}/{folder}")
    proxy.upload = lambda name, content: upload(f"{folder}/{name}", content)
    for name, value in environment(proxy.server_port).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("HEADRACE_LEASE_SECONDS", "1")
    project.warehouse = f"{proxy.url}/warehouse"
    yield proxy
    proxy.close()


@pytest.fixture
def s3(project, aws, seaweedfs):
    client = s3_client(seaweedfs.port)

    def upload(key, content):
        client.put_object(Bucket=BUCKET, Key=key, Body=content)

    yield from serve(project, aws, seaweedfs, f"s3://{BUCKET}", stores.s3_environment, upload)


@pytest.fixture
def azure(project, monkeypatch, azurite):
    def upload(key, content):
        azure_put(azurite.port, f"{BUCKET}/{key}", content)

    root = f"abfss://{BUCKET}@{stores.ACCOUNT}.dfs.core.windows.net"
    yield from serve(project, monkeypatch, azurite, root, stores.azure_environment, upload)


@pytest.fixture
def gcs(project, aws, seaweedfs):
    client = s3_client(seaweedfs.port)

    def upload(key, content):
        client.put_object(Bucket=BUCKET, Key=key, Body=content)

    def environment(port):
        key = {"GS_ACCESS_KEY_ID": google.KEY, "GS_SECRET_ACCESS_KEY": google.SECRET}
        return key | {"STORAGE_EMULATOR_HOST": f"http://{HOST}:{port}", "no_proxy": "*"}

    yield from serve(project, aws, seaweedfs, f"gs://{BUCKET}", environment, upload)


@pytest.fixture(params=["s3", "azure", "gcs"])
def store(request):
    return request.getfixturevalue(request.param)
