"""A real JupyterHub on loopback, with the shipped configurations, its proxy, servers, kernels and JupyterLab."""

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
from playwright.sync_api import sync_playwright
from tornado.httpclient import HTTPRequest
from tornado.websocket import websocket_connect

import kernbox as kb
from support.browser import launch_chromium
from support.service import ENDLESS, eventually, has_ended

HERE = Path(__file__).parent
PROXY = HERE / "node_modules/.bin/configurable-http-proxy"
ADMIN_TOKEN = "the-test-administers-the-hub"

# What an operator has beside the shipped file: users, a spawner and addresses.
SITE = """
import os
c = get_config()
load_subconfig("sandboxed_config.py")
def give_some_users_python(spawner):
    if spawner.user.name != "cy":
        spawner.cmd = ["jupyterhub-singleuser"]
c.Spawner.pre_spawn_hook = give_some_users_python
c.JupyterHub.bind_url = os.environ["HUB_URL"]
c.JupyterHub.hub_bind_url = "http://127.0.0.1:{hub_port}"
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:{proxy_port}"
c.ConfigurableHTTPProxy.command = [{proxy!r}]
c.JupyterHub.authenticator_class = "dummy"
c.Authenticator.allowed_users = ["ada", "bob", "cy"]
c.JupyterHub.load_groups = dict(research=dict(users=["ada", "cy"]))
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

    def answer(self, method, path, body=None):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=300)) as connection:
            text = None if body is None else json.dumps(body)
            connection.request(method, path, text, {"Authorization": f"token {ADMIN_TOKEN}"})
            return (response := connection.getresponse()).status, response.read()

    def ask(self, method, path, body=None):
        """The parsed answer, or None unless it is a success."""
        try:
            status, text = self.answer(method, path, body)
        except ConnectionError:
            return None
        return json.loads(text or "true") if status < 300 else None

    def start_server(self, user):
        assert self.ask("POST", f"/hub/api/users/{user}/server", {}), (self.folder / "hub.log").read_text()
        eventually(lambda: self.ask("GET", f"/hub/api/users/{user}")["servers"][""]["ready"], 300)

    def new_token(self, user, **options):
        return self.ask("POST", f"/hub/api/users/{user}/tokens", options)

    def run_cells(self, user, *cells):
        """What each cell prints or raises, in a new kernel of the user's own server."""
        self.start_server(user)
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


@pytest.fixture(scope="module")
def upload(hub):
    """Starts the server of a user who has only the sandbox. Gives a way to put files there."""
    hub.start_server("cy")

    def upload(name, text):
        model = {"type": "file", "format": "text", "content": text}
        return hub.answer("PUT", f"/user/cy/api/contents/{name}", model)[0]

    return upload


def test_a_sandboxed_server_has_one_kernel_and_takes_only_notebooks_files(hub, upload):
    assert list(hub.ask("GET", "/user/cy/api/kernelspecs")["kernelspecs"]) == ["kernbox"]
    session = {"path": "a.ipynb", "type": "notebook", "kernel": {"name": "python3"}}
    assert not hub.ask("POST", "/user/cy/api/kernels", {"name": "python3"})
    assert not hub.ask("POST", "/user/cy/api/sessions", session)
    refused = [
        ("POST", "api/terminals"),
        ("PUT", "api/config/serverconfig"),
        ("PUT", "lab/api/settings/@jupyterlab/apputils-extension:themes"),
        ("POST", "lab/api/extensions"),
        ("POST", "lab/api/build"),
        ("GET", "nbconvert/pdf/a.ipynb"),
        ("GET", "lsp/status"),
    ]
    assert [hub.answer(method, f"/user/cy/{path}", {})[0] for method, path in refused] == [403] * len(refused)
    assert upload("notes.txt", "text") == 201 and upload("..%2Foutside.txt", "text") >= 400
    assert [path.parent.name for path in hub.folder.glob("home-cy/**/*.txt")] == ["notebooks"]


def test_jupyterlab_runs_a_notebook_on_the_service(hub, upload):
    sources = [
        'import numpy as np\nprices = dataset("prices")\ndef double(x): return 2 * x',
        "np.outer(double(prices), prices)",
        'kept = 7\nwhile kept:\n    print("waiting")\n    while kept: pass',
        "print(kept)\nimage(np.eye(9))",
        "import os",
    ]
    cells = [
        {"cell_type": "code", "source": one, "metadata": {}, "outputs": [], "execution_count": None} for one in sources
    ]
    metadata = {"kernelspec": {"name": "kernbox", "display_name": "kernbox"}}
    assert (
        upload("a.ipynb", json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4})) == 201
    )
    # The kernel starts in this folder, and must not take the file for NumPy.
    assert upload("numpy.py", "raise SystemExit") == 201
    with sync_playwright() as playwright:
        page = launch_chromium(playwright).new_page(viewport={"width": 1000, "height": 1400})
        page.set_default_timeout(240_000)
        page.goto(f"http://127.0.0.1:{hub.port}/hub/login?next=/user/cy/lab/tree/a.ipynb")
        page.fill("#username_input", "cy")
        page.click("#login_submit")
        page.get_by_text("kernbox (sandboxed) | Idle").wait_for()

        def run(position, expected):
            cell = page.locator(".jp-Notebook .jp-Cell").nth(position)
            cell.locator(".cm-content").click()
            page.keyboard.press("Control+Enter")
            cell.locator(expected).first.wait_for()
            return cell

        run(0, ".jp-InputPrompt:has-text('[1]')")
        assert run(1, "table").locator("td").last.inner_text() == "32"
        looping = run(2, ".jp-OutputArea:has-text('waiting')")
        page.locator(".jp-NotebookPanel [data-command='notebook:interrupt-kernel']").click()
        looping.get_by_text("KeyboardInterrupt").wait_for()
        assert run(3, ".jp-OutputArea img").locator(".jp-OutputArea").inner_text().strip() == "7"
        run(4, ".jp-OutputArea:has-text('cannot import `os`')")
        assert page.locator(".jp-Dialog").count() == 0
    outcomes = {line["outcome"] for line in hub.calls() if (line["tenant"], line["job"]) == ("user:cy", "run")}
    assert outcomes == {"ok", "cancelled", "compile_error"}
