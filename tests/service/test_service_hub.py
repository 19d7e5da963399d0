"""The service before a stand-in for JupyterHub, which fails in the ways that a real one can."""

import http.server
import json
import os
import threading

import pytest

import kernbox as kb
from support.service import Server, answer_of, eventually, tenant_table

SCOPE = "access:services!service=kernbox"
USER = json.dumps({"kind": "user", "name": "ada", "groups": ["staff"], "scopes": [SCOPE]}).encode()
# By the first word of a token.
ANSWERS = {
    "good": (200, USER),
    "slow": (200, USER),
    "stalled": (200, USER),
    "unknown": (403, b"{}"),
    "broken": (500, b"{}"),
    "restarting": (503, b"<html>"),
    "odd": (599, b""),
    "page": (200, b"<html>"),
    "list": (200, b"[1]"),
    "nameless": (200, b"{}"),
}


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        token = self.headers["Authorization"].split()[-1]
        self.server.asked.append(token)
        if gate := self.server.gates.get(kind := token.partition("-")[0]):
            gate.wait(60)
        status, body = ANSWERS[kind]
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def hub():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as hub:
        hub.asked, hub.gates = [], {"slow": threading.Event(), "stalled": threading.Event()}
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        yield hub
        hub.shutdown()


@pytest.fixture(scope="module")
def service(hub, tmp_path_factory):
    environment = os.environ | {
        "JUPYTERHUB_API_URL": f"http://127.0.0.1:{hub.server_port}/hub/api",
        "JUPYTERHUB_OAUTH_ACCESS_SCOPES": json.dumps([SCOPE]),
        "JUPYTERHUB_SERVICE_PREFIX": "/services/kernbox/",
    }
    config = tenant_table("alpha") + '[jupyterhub.groups.staff]\ntimeout = 70\n[jupyterhub.users.ada]\nmemory = "1G"'
    with Server(tmp_path_factory.mktemp("hub"), config, environment=environment) as one:
        yield one


def log_in(service, token):
    return service.open("GET", "/services/kernbox/v1/tenant", headers={"Authorization": f"token {token}"})


def test_requests_with_one_token_share_one_question(hub, service):
    logins = [log_in(service, "slow-1") for _ in range(100)]
    eventually(lambda: "slow-1" in hub.asked)
    logins.pop(0).close()
    assert answer_of(log_in(service, "good-1"))[0] == 200
    hub.gates["slow"].set()
    assert {answer_of(login)[1]["name"] for login in logins} == {"user:ada"}
    assert [answer_of(log_in(service, "unknown-1"))[0] for _ in range(2)] == [401, 401]
    assert hub.asked.count("slow-1") == hub.asked.count("unknown-1") == 1


def test_a_users_limits_hold_for_its_calls_and_its_jobs(service):
    remote = kb.connect(f"{service.url}/services/kernbox", token="good-4")
    assert (remote.timeout, remote.memory) == (70, 1 << 30)
    large = remote.compile("import numpy as np\ndef large(n): return np.empty(n)[n - 1 :].copy().size").large
    assert large.submit(50_000_000).result() == 1


def test_a_stalled_hub_gives_503_and_holds_up_no_known_token(hub, service):
    assert answer_of(log_in(service, "good-2"))[0] == 200
    stalled = log_in(service, "stalled-1")
    assert answer_of(log_in(service, "good-2"))[0] == service.request("GET", "/v1/tenant", tenant="alpha")[0] == 200
    assert answer_of(stalled)[0] == 503
    hub.gates["stalled"].set()
    assert answer_of(log_in(service, "stalled-1"))[0] == 200


@pytest.mark.parametrize("kind", ["broken", "restarting", "odd", "page", "list", "nameless"])
def test_any_failure_of_the_hub_is_503(service, kind):
    status, reply, _ = answer_of(log_in(service, f"{kind}-1"))
    assert status == 503 and "Hub" in reply["detail"]
    assert "Traceback" not in service.log and f"{kind}-1" not in service.log


@pytest.mark.parametrize("path", ["/metrics", "/services/kernbox/metrics"])
def test_under_a_hub_the_metrics_need_their_own_token(service, path):
    for headers in ({}, {"Authorization": "token good-3"}):
        status, reply, _ = service.request("GET", path, headers=headers)
        assert status == 401 and "metrics_token_sha256" in reply["detail"]
