"""The HTTP API as any client sees it: tokens, refusals, metrics and the log."""

import base64
import pickle
import socket

import numpy as np
import pytest

from support.service import Server, answer_of, digest_of, eventually, has_ended, tenant_table, token_of

ADD = {"source": "def add(a, b):\n    return a + b\n", "arguments": [1, 2]}


def test_a_call_in_plain_json(server):
    array = {"type": "array", "dtype": "<f8", "shape": [2], "base64": base64.b64encode(np.ones(2).data).decode()}
    status, reply, headers = server.request("POST", "/v1/call/add", ADD | {"arguments": [array, 0.5]}, "alpha")
    assert status == 200 and headers["X-Content-Type-Options"] == "nosniff"
    assert np.frombuffer(base64.b64decode(reply["result"]["base64"])).tolist() == [1.5, 1.5]
    assert 0 < reply["usage"]["run_seconds"] < reply["usage"]["seconds"]


@pytest.mark.parametrize(
    "header", [None, "Bearer wrong", "Bearer", "Basic token-of-alpha", f"Bearer {digest_of('alpha')}"]
)
def test_a_call_needs_a_token(server, header):
    status, _, headers = server.request(
        "POST", "/v1/call/add", ADD, headers={"Authorization": header} if header else {}
    )
    assert (status, headers["WWW-Authenticate"]) == (401, "Bearer")


def test_a_tenant_sees_its_own_limits_and_datasets(server):
    reply = server.request("GET", "/v1/tenant", headers={"Authorization": f"token {token_of('hasty')}"})[1]
    assert (reply["name"], reply["limits"]["memory"], reply["datasets"]) == ("hasty", 32 << 20, ["large"])
    assert "token_sha256" not in reply["limits"]


@pytest.mark.parametrize(
    ("path", "body", "media_type", "status", "detail"),
    [
        ("add", b"{", "application/json", 400, "not valid JSON"),
        ("add", b"", "application/json; charset=utf-8", 400, "not valid JSON"),
        ("add", pickle.dumps(ADD), "application/vnd.kernbox", 400, "starts with KBX1"),
        ("add", ADD, "text/plain", 415, "Content-Type"),
        ("add", {"arguments": []}, "application/json", 422, "source: Field required"),
        ("add", ADD | {"args": []}, "application/json", 422, "args: Extra inputs"),
        ("sum", ADD, "application/json", 404, "no kernel 'sum'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_is_told_why(server, path, body, media_type, status, detail):
    answer = server.request("POST", f"/v1/call/{path}", body, "alpha", {"Content-Type": media_type})
    assert answer[0] == status and detail in answer[1]["detail"]


def test_an_oversized_request_gets_413_whether_or_not_it_says_its_length(server):
    announced = server.request("POST", "/v1/compile", None, "small", {"Content-Length": str(1 << 40)})
    chunked = server.request("POST", "/v1/compile", iter([b" " * 40_000] * 2), "small")
    assert [announced[0], chunked[0]] == [413, 413] and "65536 bytes" in chunked[1]["detail"]


def test_overload_gets_429_spares_the_neighbours_and_ends_when_the_callers_leave(server):
    pid = server.worker_of("small")
    running = server.start_spinning("small")
    eventually(lambda: server.metric("kernbox_running_calls") == 1)
    waiting = server.start_spinning("small")
    eventually(lambda: server.metric("kernbox_queued_calls") == 1)
    status, reply, headers = server.request("POST", "/v1/call/add", ADD, "small")
    assert (status, headers["Retry-After"]) == (429, "1") and "1 at once and 1 waiting" in reply["detail"]
    assert server.request("POST", "/v1/call/add", ADD, "beta")[1]["result"] == 3
    waiting.close()
    running.close()
    eventually(lambda: has_ended(pid) and len(server.calls(tenant="small", outcome="cancelled")) == 2)
    assert server.request("POST", "/v1/call/add", ADD, "small")[1]["result"] == 3


def test_each_call_is_logged_and_counted(server):
    counted = lambda: server.metric("kernbox_calls_total", tenant="beta", job="call", outcome="exception")
    before = counted()
    source = "import numpy as np\ndef logged(n):\n    return np.cumsum(np.ones(n))[n]"
    server.request("POST", "/v1/call/logged", {"source": source, "arguments": [1_000_000]}, "beta")
    [line] = eventually(lambda: server.calls(function="logged"))
    assert (line["tenant"], line["status"], line["outcome"]) == ("beta", 200, "exception")
    assert line["memory_bytes"] >= 8_000_000
    assert all(line[key] > 0 for key in ("seconds", "cpu_seconds", "request_bytes", "reply_bytes"))
    assert counted() == before + 1
    assert server.metric("kernbox_call_seconds_count", tenant="beta") > before
    assert token_of("beta") not in server.log


@pytest.mark.parametrize(
    "headers", [{"X-Forwarded-For": "127.0.0.1"}, {"Forwarded": "for=192.0.2.1"}, {"Host": "kernels.example"}], ids=str
)
def test_without_a_token_of_their_own_the_metrics_do_not_pass_a_proxy(server, headers):
    assert [server.request("GET", "/metrics", headers=sent)[0] for sent in ({}, headers)] == [200, 401]


def test_a_tenants_text_cannot_forge_a_log_line(server):
    assert server.request("POST", "/v1/call/a%0A%1B%5B2J%22", ADD, "beta")[0] == 404
    eventually(lambda: server.calls(function='a\n\x1b[2J"'))
    assert "\x1b" not in server.log


@pytest.fixture(scope="module")
def public(tmp_path_factory):
    config = f"""
        [service]
        transfer_seconds = 1
        trusted_proxies = ["127.0.0.1"]
        metrics_token_sha256 = "{digest_of("prometheus")}"
        [anonymous]
        timeout = 30.0
        {tenant_table("slow", concurrency=1, timeout=60.0)}
    """
    with Server(tmp_path_factory.mktemp("public"), config) as server:
        yield server


def test_each_anonymous_address_is_a_tenant_with_its_own_worker(public):
    for address in ("192.0.2.1", "192.0.2.2", "2001:db8::1", "2001:db8::2"):
        assert public.request("POST", "/v1/call/add", ADD, headers={"X-Forwarded-For": address})[1]["result"] == 3
    visits = lambda: [line for line in public.calls() if line["tenant"].startswith("anonymous:")]
    eventually(lambda: len(visits()) == 4)
    workers = {(line["tenant"], line["worker"]) for line in visits()}
    assert sorted(name for name, _ in workers) == [
        f"anonymous:{one}" for one in ("192.0.2.1", "192.0.2.2", "2001:db8::/64")
    ]
    assert len({pid for _, pid in workers}) == 3
    assert public.request("POST", "/v1/call/add", ADD, "unknown")[0] == 401


def test_metrics_can_need_a_token_which_is_no_tenants(public):
    assert [public.request("GET", "/metrics", tenant=name)[0] for name in (None, "slow", "prometheus")] == [
        401,
        401,
        200,
    ]
    assert public.request("GET", "/v1/tenant", tenant="prometheus")[0] == 401


def test_a_client_that_stops_sending_or_reading_loses_its_place(public):
    assert answer_of(public.open("POST", "/v1/compile", b"{", "slow", {"Content-Length": "100"}))[0] == 408
    source = "import numpy as np\ndef large():\n    return np.zeros(4_000_000)"
    unread = public.open("POST", "/v1/call/large", {"source": source}, "slow")
    unread.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    eventually(lambda: public.calls(function="large", status=408))
    assert public.request("GET", "/v1/tenant", tenant="slow")[0] == 200 and public.worker_of("slow")
    unread.close()
