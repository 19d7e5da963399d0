"""SIGHUP, and the commands with which an operator prepares for it."""

import hashlib
import os
import signal
import tomllib

import numpy as np
import pytest

import kernbox as kb
from kernbox import cli
from support.service import ENDLESS, Server, answer_of, eventually, tenant_table

ALPHA = tenant_table("alpha", timeout="10m", concurrency=1)
BETA = tenant_table("beta", timeout="10m")
PRICES = '[datasets.prices]\npath = "prices.npy"\ntenants = ["{}"]\n'
QUICK = {"source": ENDLESS, "arguments": [0]}


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reloading")
    np.save(folder / "prices.npy", np.arange(5.0))
    with Server(folder, ALPHA) as server:
        yield server


def reload(server, config):
    """Returns whether it was taken. The signal goes to every process, as a supervisor may send it."""
    lines = lambda: [line for line in server.log.splitlines() if "reload" in line and "configuration" in line]
    before = len(lines())
    (server.folder / "service.toml").write_text(config)
    server.process.send_signal(signal.SIGHUP)
    server.template.send_signal(signal.SIGHUP)
    return "reloaded the configuration" in eventually(lambda: lines()[before:])[0]


def test_tenants_limits_and_grants_change(running):
    assert reload(running, ALPHA + PRICES.format("alpha"))
    alpha, beta = running.connect("alpha"), running.connect("beta")
    total = lambda remote: remote.compile("def total(a): return a.sum()").total(remote.dataset("prices"))
    assert total(alpha) == 10
    assert reload(running, tenant_table("alpha", memory="1M") + BETA + PRICES.format("beta"))
    assert total(beta) == 10
    with pytest.raises(kb.ServiceError, match="404"):
        total(alpha)
    with pytest.raises(kb.MemoryLimitExceeded):
        alpha.compile("import numpy as np\ndef f(n): return np.ones(n)").f(1 << 20)
    assert reload(running, BETA)
    with pytest.raises(kb.ServiceError, match="401"):
        total(alpha)


def test_calls_under_way_finish_and_an_unchanged_tenant_keeps_its_worker(running):
    assert reload(running, ALPHA + BETA)
    kept, paused = running.worker_of("beta"), running.worker_of("alpha")
    os.kill(paused, signal.SIGSTOP)
    calls = [running.open("POST", "/v1/call/spin", QUICK, "alpha") for _ in range(2)]
    eventually(lambda: running.metric("kernbox_running_calls") == running.metric("kernbox_queued_calls") == 1)
    assert reload(running, BETA)
    os.kill(paused, signal.SIGCONT)
    assert [answer_of(call)[1]["result"] for call in calls] == [7, 7]
    assert running.worker_of("beta") == kept


def test_a_busy_tenant_and_the_service_get_their_new_room(running):
    assert reload(running, f"{ALPHA}[service]\nparallel_calls = 1")
    spinning = running.start_spinning("alpha")
    eventually(lambda: running.metric("kernbox_running_calls") == 1)
    assert reload(running, ALPHA.replace("concurrency = 1", "concurrency = 2"))
    assert running.request("POST", "/v1/call/spin", QUICK, "alpha")[1]["result"] == 7
    spinning.close()
    eventually(lambda: running.metric("kernbox_running_calls") == 0)


def test_proxies_and_the_walls_of_workers_change(running):
    visitor = lambda: running.request("GET", "/v1/tenant", headers={"X-Forwarded-For": "192.0.2.7"})[1]["name"]
    assert reload(running, f"{ALPHA}[anonymous]\n[service]\nconfine_workers = false")
    loose = running.worker_of("alpha")
    assert visitor() == "anonymous:127.0.0.1"
    assert reload(running, f'{ALPHA}[anonymous]\n[service]\ntrusted_proxies = ["127.0.0.1"]')
    assert visitor() == "anonymous:192.0.2.7" and running.worker_of("alpha") != loose


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        (BETA + "memroy = 1", "tenants.beta.memroy"),
        (BETA + "[tenants", "not valid TOML"),
        ("", "nobody could call"),
        (BETA + PRICES.format("beta").replace("prices.npy", "absent.npy"), "absent.npy"),
        (BETA + "[jupyterhub]", "needs a restart"),
    ],
    ids=lambda text: text[-20:],
)
def test_a_bad_file_leaves_the_old_configuration_and_says_why(running, config, cause):
    assert reload(running, ALPHA)
    refused = running.metric("kernbox_reloads_total", outcome="refused")
    assert not reload(running, config) and cause in running.log.splitlines()[-1]
    assert [running.request("GET", "/v1/tenant", tenant=name)[0] for name in ("alpha", "beta")] == [200, 401]
    assert running.metric("kernbox_reloads_total", outcome="refused") == refused + 1
    assert "Traceback" not in running.log


def test_a_file_can_be_checked_without_serving_it(tmp_path, capsys):
    check = lambda: (cli.main(["serve", "--check", "--config", str(tmp_path / "service.toml")]), *capsys.readouterr())
    (tmp_path / "service.toml").write_text(f"{ALPHA}[jupyterhub]\n{PRICES.format('group:staff')}")
    status, _, complaint = check()
    assert status == 1 and "datasets.prices.path: cannot read" in complaint
    np.save(tmp_path / "prices.npy", np.ones(2))
    assert check() == (0, f"{tmp_path}/service.toml is valid: 1 tenant, a Hub's users and 1 dataset\n", "")
    assert cli.main(["serve", "--check"]) == 1
    for store, wanted in [("new/store", 0), ("prices.npy/store", 1)]:
        (tmp_path / "service.toml").write_text(f'{ALPHA}[service]\nstore = "{store}"')
        assert check()[0] == wanted and not (tmp_path / "new").exists()


def test_a_new_token_comes_with_its_line_for_the_configuration(capsys):
    assert cli.main(["token"]) == cli.main(["token"]) == 0
    first, line, second, _ = capsys.readouterr().out.splitlines()
    token = first.removeprefix("token: ")
    assert tomllib.loads(line) == {"token_sha256": hashlib.sha256(token.encode()).hexdigest()}
    assert len(token) == 48 and first != second
