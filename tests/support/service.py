"""Starts `kernbox serve` as a real process on a free loopback port."""

import hashlib
import http.client
import json
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import psutil
from prometheus_client.parser import text_string_to_metric_families

import kernbox as kb

ENDLESS = "def spin(n):\n    while n != 0:\n        n = n | 1\n    return 7\n"


def token_of(name):
    return f"token-of-{name}"


def digest_of(name):
    return hashlib.sha256(token_of(name).encode()).hexdigest()


def tenant_table(name, **limits):
    lines = (f"{key} = {json.dumps(value)}\n" for key, value in {"token_sha256": digest_of(name), **limits}.items())
    return f"[tenants.{name}]\n{''.join(lines)}"


def eventually(condition, seconds=60):
    """Waits until `condition()` is true, and returns it. The limit only ends a test that has failed."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Server:
    """`command` replaces `kernbox serve`, and must take the same arguments and print the same first line."""

    def __init__(self, folder, config=None, command=("-m", "kernbox", "serve"), environment=None):
        self.folder = Path(folder)
        self.log_file = self.folder / "service.log"
        arguments = [sys.executable, *command, "--port", "0"]
        if config is not None:
            (self.folder / "service.toml").write_text(config)
            arguments += ["--config", self.folder / "service.toml"]
        with self.log_file.open("w") as log:
            self.process = subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=log, text=True, env=environment)
        try:
            first_line = self.process.stdout.readline()
            assert first_line, self.log
            self.url = first_line.split()[-1]
            self.port = urlsplit(self.url).port
            assert self.request("GET", "/healthz")[0] == 200
        except BaseException:
            self.stop()
            raise

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.stop()

    def stop(self):
        self.process.terminate()
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()
            self.process.stdout.close()

    def connect(self, tenant, **options):
        return kb.connect(self.url, token=token_of(tenant), **{"retries": 0, **options})

    def open(self, method, path, body=None, tenant=None, headers=()):
        """Sends a request, and returns its connection without waiting for the answer."""
        sent = {"Content-Type": "application/json"} | (
            {"Authorization": f"Bearer {token_of(tenant)}"} if tenant else {}
        )
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, sent | dict(headers))
        return connection

    def request(self, *arguments, **keywords):
        return answer_of(self.open(*arguments, **keywords))

    def start_spinning(self, tenant):
        return self.open("POST", "/v1/call/spin", {"source": ENDLESS, "arguments": [1]}, tenant)

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.request("GET", "/metrics")[1].decode())
        samples = [sample for family in families for sample in family.samples]
        return sum(one.value for one in samples if one.name == name and labels.items() <= one.labels.items())

    @property
    def log(self):
        return self.log_file.read_text()

    def calls(self, **wanted):
        """The logged calls that have these members. A line is written just after its reply."""
        lines = (json.loads(line) for line in self.log.split("\n")[:-1] if line.startswith("{"))
        return [line for line in lines if wanted.items() <= line.items()]

    def worker_of(self, tenant):
        """The process id of the worker that answers the tenant's next call."""
        name = f"probe_{time.monotonic_ns()}"
        assert self.connect(tenant).compile(f"def {name}(): return 1")[name]() == 1
        return eventually(lambda: self.calls(function=name))[0]["worker"]

    @property
    def template(self):
        return psutil.Process(self.process.pid).children()[0]


def answer_of(connection):
    """The status, the body (parsed if it is JSON) and the headers."""
    try:
        response = connection.getresponse()
        body = response.read()
        is_json = response.getheader("Content-Type") == "application/json"
        return response.status, json.loads(body) if is_json else body, response.headers
    finally:
        connection.close()
