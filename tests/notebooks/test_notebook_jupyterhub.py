"""A real JupyterHub on loopback, with the shipped configuration, its proxy, and two users' servers and kernels."""

import asyncio
import contextlib
import http.client
import json
import os
import shutil
import socket
import subprocess
import sys
import uuid
from pathlib import Path

import numpy as np
import psutil
import pytest
from tornado.httpclient import HTTPRequest
from tornado.websocket import websocket_connect

import kernbox as kb
from support.service import ENDLESS, eventually, has_ended

HERE = Path(__file__).parent
PROXY = HERE / "node_modules/.bin/configurable-http-proxy"
ADMIN_TOKEN = "the-test-administers-the-hub"

# What an operator has beside the shipped file: users, a spawner and addresses.
SITE = """
import os
c = get_config()
load_subconfig("jupyterhub_config.py")
c.JupyterHub.bind_url = os.environ["HUB_URL"]
c.JupyterHub.hub_bind_url = "http://127.0.0.1:{hub_port}"
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:{proxy_port}"
c.ConfigurableHTTPProxy.command = [{proxy!r}]
c.JupyterHub.authenticator_class = "null"
c.Authenticator.allowed_users = ["ada", "bob"]
c.JupyterHub.load_groups = dict(research=dict(users=["ada"]))
c.JupyterHub.spawner_class = "simple"
c.SimpleLocalProcessSpawner.home_dir_template = os.getcwd() + "/home-{{username}}"
c.Spawner.args = ["--allow-root"]
c.Spawner.http_timeout = c.Spawner.start_timeout = 300
names = os.environ.keys() & ["PATH", "PYTHONPATH", "KERNBOX_LIBRARY_DIR"]
inherited = dict((name, os.environ[name]) for name in names)
c.Spawner.environment.update(inherited)
c.JupyterHub.services[0]["environment"] = inherited
c.JupyterHub.services.append(dict(name="tester", api_token={token!r}))
c.JupyterHub.load_roles.append(
    dict(name="tester", services=["tester"], scopes=["admin:users", "admin:servers", "access:servers", "tokens"])
)
"""
DATASETS = """
[datasets.prices]
path = "prices.npy"
tenants = ["group:research"]

[datasets.notes]
path = "prices.npy"
tenants = ["user:bob"]
"""


class Hub:
    def __init__(self, folder, port):
        self.folder, self.port = folder, port
        self.service_url = f"http://127.0.0.1:{port}/services/kernbox"

    def ask(self, method, path, body=None):
        """The parsed answer, or None unless it is a success."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=300)) as connection:
            try:
                text = None if body is None else json.dumps(body)
                connection.request(method, path, text, {"Authorization": f"token {ADMIN_TOKEN}"})
                response = connection.getresponse()
            except ConnectionError:
                return None
            return json.loads(response.read() or "true") if response.status < 300 else None

    def new_token(self, user, **options):
        return self.ask("POST", f"/hub/api/users/{user}/tokens", options)

    def run_cells(self, user, *cells):
        """What each cell prints or raises, in a new kernel of the user's own server."""
        assert self.ask("POST", f"/hub/api/users/{user}/server", {})
        eventually(lambda: self.ask("GET", f"/hub/api/users/{user}")["servers"][""]["ready"], 300)
        kernel = self.ask("POST", f"/user/{user}/api/kernels", {})["id"]
        return asyncio.run(self._run(f"ws://127.0.0.1:{self.port}/user/{user}/api/kernels/{kernel}/channels", cells))

    async def _run(self, url, cells):
        request = HTTPRequest(url, headers={"Authorization": f"token {ADMIN_TOKEN}"}, request_timeout=300)
        async with asyncio.timeout(300):
            with contextlib.closing(await websocket_connect(request)) as channels:
                return [await self._run_cell(channels, cell) for cell in cells]

    async def _run_cell(self, channels, code):
        header = {"msg_id": uuid.uuid4().hex, "msg_type": "execute_request", "session": "test", "version": "5.3"}
        content = {"code": code, "silent": False, "stop_on_error": False}
        message = {"channel": "shell", "header": header, "parent_header": {}, "metadata": {}, "content": content}
        await channels.write_message(json.dumps(message))
        shown = ""
        while True:
            message = json.loads(await channels.read_message())
            if message["channel"] == "iopub" and message["parent_header"].get("msg_id") == header["msg_id"]:
                if message["content"].get("execution_state") == "idle":
                    return shown.strip()
                shown += message["content"].get("text", "") + message["content"].get("evalue", "")

    def calls(self):
        lines = (self.folder / "hub.log").read_text().split("\n")[:-1]
        return [json.loads(line) for line in lines if line.startswith('{"time"')]


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    assert PROXY.exists(), "JupyterHub's proxy is missing: run `npm ci --prefix tests/notebooks`"
    folder = tmp_path_factory.mktemp("hub")
    shutil.copytree(HERE.parents[1] / "examples/jupyterhub", folder, dirs_exist_ok=True)
    np.save(folder / "prices.npy", np.arange(5.0))
    shipped = (folder / "kernbox.toml").read_text()
    (folder / "kernbox.toml").write_text(
        shipped.replace("[jupyterhub]", "[jupyterhub]\ntoken_cache_seconds = 1") + DATASETS
    )
    port, hub_port, proxy_port, service_port = free_ports(4)
    site = SITE.format(hub_port=hub_port, proxy_port=proxy_port, proxy=str(PROXY), token=ADMIN_TOKEN)
    (folder / "site_config.py").write_text(site)
    environment = os.environ | {
        "HUB_URL": f"http://127.0.0.1:{port}",
        "KERNBOX_LISTEN_URL": f"http://127.0.0.1:{service_port}",
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    }
    with (folder / "hub.log").open("a") as log:
        command = [sys.executable, "-m", "jupyterhub", "-f", "site_config.py"]
        process = psutil.Popen(command, cwd=folder, env=environment, stdout=log, stderr=subprocess.STDOUT)
    hub = Hub(folder, port)
    try:
        eventually(lambda: process.poll() is not None or hub.ask("GET", "/services/kernbox/healthz"), 300)
        assert process.poll() is None, (folder / "hub.log").read_text()
        yield hub
    finally:
        family = [process, *process.children(recursive=True)] if process.poll() is None else []
        process.terminate()
        try:
            eventually(lambda: all(has_ended(member.pid) for member in family))
        finally:
            for member in family:
                with contextlib.suppress(psutil.NoSuchProcess):
                    member.kill()
            process.wait()


def test_two_users_notebooks_find_the_service_and_are_separate_tenants(hub):
    cells = [
        "%load_ext kernbox\nimport kernbox as kb, numpy as np\nremote = kb.connect()",
        "%%kernbox\ndef total(a):\n    return a.sum()",
        "print(remote.tenant, remote.datasets, total(np.ones(3)))",
        "print(total(remote.dataset('prices')))",
    ]
    assert hub.run_cells("ada", *cells) == ["", "", "user:ada ['prices'] 3.0", "10.0"]
    *good, refused = hub.run_cells("bob", *cells)
    assert good == ["", "", "user:bob ['notes'] 3.0"] and "no dataset 'prices'" in refused
    workers = {(line["tenant"], line["worker"]) for line in hub.calls() if line["function"] == "total"}
    assert sorted(name for name, _ in workers) == ["user:ada", "user:bob"] and len({pid for _, pid in workers}) == 2


def test_a_token_must_be_the_hubs_and_have_the_scope(hub):
    unscoped = hub.new_token("ada", scopes=["read:users:name!user=ada"])["token"]
    for token, status in ((None, 401), ("made-up", 401), (unscoped, 403), (ADMIN_TOKEN, 403)):
        with pytest.raises(kb.ServiceError) as caught:
            kb.connect(hub.service_url, token=token).compile(ENDLESS)
        assert caught.value.status == status


def test_the_proxy_does_not_show_the_metrics(hub):
    assert hub.ask("GET", "/services/kernbox/healthz") and hub.ask("GET", "/services/kernbox/metrics") is None


def test_a_revoked_token_stops_working(hub):
    token = hub.new_token("bob", scopes=["access:services!service=kernbox"])
    spin = kb.connect(hub.service_url, token=token["token"]).compile(ENDLESS).spin
    assert spin(0) == 7
    assert hub.ask("DELETE", f"/hub/api/users/bob/tokens/{token['id']}")
    with pytest.raises(kb.ServiceError, match="401"):
        eventually(lambda: spin(0) != 7)
