"""A `headrace serve` on a project, and the calls of its REST API."""

import json
import os
import re
import signal
import subprocess
import textwrap
import urllib.error
import urllib.request

from devkit import pins, toolchain
from harness import Running

PIPELINES = "/api/2.0/pipelines"
STREAM = "FROM STREAM read_files('in', format => 'json', schema => 'n INT')"


def bundle(pipeline="", more=""):
    """A bundle with the pipeline `etl`, whose source is etl.sql."""
    return textwrap.dedent(f"""
        bundle: {{name: shop}}
        targets:
          dev: {{mode: development}}
          prod: {{default: true}}
        resources:
          pipelines:
            etl: {{libraries: [{{file: {{path: etl.sql}}}}], {pipeline}}}
    """) + textwrap.indent(textwrap.dedent(more), "  ")


def run_client(script, *arguments):
    """Runs Python that has other tools' clients, and returns the JSON that it prints."""
    python = toolchain.venv("rest-clients", pins.PYTHON_REST_CLIENTS) / "bin/python"
    done = subprocess.run(
        [python, "-c", textwrap.dedent(script), *arguments],
        capture_output=True,
        text=True,
        env=os.environ | {"no_proxy": "*"},
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


class Server:
    def __init__(self, project, log, *arguments):
        self.log, self.token = log, None
        with log.open("w") as file:
            self.process = project.start(
                "serve", "--connect-port=0", "--http-port=0", *arguments, stderr=file
            )
        lines = [self.process.stdout.readline() for _ in "ab"]
        assert lines[1], log.read_text()
        self.greeting = "".join(lines)
        self.url = re.search(r"\w+://\S+", lines[1])[0]
        self.until = Running(self.process, log).until

    def stop(self, how=signal.SIGTERM):
        with self.process as process:
            process.send_signal(how)
            try:
                assert process.wait(120) in (0, -signal.SIGKILL), self.log.read_text()
            finally:
                process.kill()

    def fetch(self, path, body=None, headers=None):
        """The status, the text and the headers. With a body it is a POST."""
        data = body if isinstance(body, bytes | None) else json.dumps(body).encode()
        headers = {"Content-Type": "application/json"} | (headers or {})
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        try:
            response = urllib.request.urlopen(
                urllib.request.Request(self.url + path, data, headers)
            )
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return response.status, response.read().decode(), response.headers

    def call(self, path, body=None, status=200):
        found, text, _ = self.fetch(path, body)
        assert found == status, text
        return json.loads(text)

    def sql(self, statement):
        return self.call("/api/headrace/sql", {"statement": statement}).get("rows")

    def pipelines(self):
        return {one["name"]: one for one in self.call(PIPELINES)["statuses"]}

    def pipeline(self, name="project"):
        self.until(lambda: name in self.pipelines())
        return Pipeline(self, self.pipelines()[name]["pipeline_id"])


class Pipeline:
    def __init__(self, server, id_):
        self.server, self.id, self.path = server, id_, f"{PIPELINES}/{id_}"

    def call(self, path="", body=None, status=200):
        return self.server.call(self.path + path, body, status)

    def updates(self):
        """Oldest first."""
        return self.call("/updates")["updates"][::-1]

    def states(self):
        return [update["state"] for update in self.updates()]

    def update(self, id_):
        return self.call(f"/updates/{id_}")["update"]

    def reaches(self, *states):
        self.server.until(self.states, list(states))

    def run(self, **body):
        """Starts an update, and returns it once it has ended."""
        id_ = self.call("/updates", body)["update_id"]
        self.server.until(lambda: "end_time" in self.update(id_))
        return self.update(id_)

    def dataset(self, name):
        return self.call(f"/dataset?name=main.default.{name}")
