"""The wall behind the sandbox: what a worker that runs any code it likes can still not do."""

import contextlib
import os
import socket
import tempfile
from pathlib import Path

import psutil
import pytest

from kernbox.service.config import ids_of
from kernbox.service.confinement import has_landlock
from support.service import Server, eventually, has_ended, tenant_table

COMMAND = [Path(__file__).with_name("misbehaving_jobs.py")]
TENANTS = tenant_table("alpha", timeout=60.0) + tenant_table("hasty", timeout=0.5, compile_timeout=0.5)
TENANTS += tenant_table("frugal", timeout=60.0, cache="128KiB")


@pytest.fixture(scope="module")
def confined(tmp_path_factory):
    environment = os.environ | {"JUPYTERHUB_API_TOKEN": "the server's secret"}
    with Server(tmp_path_factory.mktemp("confined"), TENANTS, COMMAND, environment) as server:
        yield server


@pytest.fixture
def targets():
    """What each forbidden action aims at. The folder's path is short, as a Unix socket's must be."""
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        for name in ("secret", "truncated", "deleted"):
            Path(folder, name).write_text("text")
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        unix = stack.enter_context(socket.create_server(f"{folder}/socket", family=socket.AF_UNIX))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        yield dict.fromkeys(["read", "write", "truncate", "delete", "list"], folder) | {
            "tcp": tcp.getsockname()[1],
            "udp": udp.getsockname()[1],
            "unix": unix.getsockname(),
            "signal": os.getpid(),
            "fork": None,
            "execute": None,
            "change limits": None,
        }


def allowed(server, targets):
    ask = lambda action, target: server.request("POST", "/attempt", {"action": action, "target": target}, "alpha")[1]
    return [action for action, target in targets.items() if ask(action, target)["allowed"]]


def misbehave(server, how, tenant="alpha", **members):
    return server.request("POST", "/misbehave", {"how": how, **members}, tenant)[:2]


def test_each_attempt_succeeds_in_a_worker_that_is_not_confined(tmp_path, targets):
    with Server(tmp_path, f'{TENANTS}[service]\nconfine_workers = false\nworker_user = "root"', COMMAND) as server:
        assert allowed(server, targets) == list(targets)


def test_a_worker_has_no_files_network_or_processes(confined, targets):
    assert allowed(confined, targets | {"thread": None}) == ["thread"]
    files = {path.name: path.read_text() for path in Path(targets["read"]).iterdir() if path.is_file()}
    assert files == dict.fromkeys(["secret", "truncated", "deleted"], "text")


def test_no_worker_is_root_unless_the_operator_says_so(confined, tmp_path):
    expected = ids_of("nobody") if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    with Server(tmp_path, f"{TENANTS}[service]\nconfine_workers = false") as unconfined:
        for server in (confined, unconfined):
            worker = psutil.Process(server.worker_of("alpha"))
            assert ({*worker.uids()}, {*worker.gids()}) == ({expected[0]}, {expected[1]})
            assert "CapPrm:\t0000000000000000" in Path(f"/proc/{worker.pid}/status").read_text()


def test_a_workers_memory_is_bounded(confined):
    assert allowed(confined, {"allocate": 1 << 30}) and not allowed(confined, {"allocate": 5 << 30})


def test_a_scratch_folder_is_the_only_place_for_files_and_ends_with_its_worker(tmp_path, targets):
    with Server(tmp_path, TENANTS, [*COMMAND, "--scratch"]) as server:
        assert allowed(server, targets | {"scratch": None}) == (["scratch"] if has_landlock() else [])
        folder = Path(misbehave(server, "look")[1]["environment"]["TMPDIR"])
        assert folder.is_dir()
    assert not folder.exists()


def test_a_worker_inherits_no_secret_no_log_and_no_other_connection(confined):
    confined.worker_of("hasty")
    seen = misbehave(confined, "look")[1]
    assert "secret" not in str(seen["environment"]) + str(psutil.Process(seen["pid"]).environ())
    assert "not for the log" not in confined.log
    held = sorted(os.readlink(path).partition(":")[0] for path in Path(f"/proc/{seen['pid']}/fd").iterdir())
    assert held == ["/dev/null"] * 3 + [f"/proc/{seen['pid']}/statm", "socket"]


def test_a_worker_that_ignores_its_limit_is_killed_at_the_deadline(confined):
    pid = confined.worker_of("hasty")
    status, reply = misbehave(confined, "hang", "hasty")
    assert (status, reply["error"]["class"]) == (200, "kernbox.TimeLimitExceeded")
    eventually(lambda: has_ended(pid) and confined.calls(tenant="hasty", outcome="killed", worker=pid))
    assert confined.worker_of("hasty") != pid


def test_a_call_that_keeps_crashing_its_worker_gets_an_answer(confined):
    status, reply = misbehave(confined, "crash")
    assert status == 500 and "lost its worker" in reply["detail"]
    assert confined.worker_of("alpha")


@pytest.mark.parametrize("lie", [{"size": 1 << 60}, {"status": 302}, {"status": 401}, {"outcome": 255}], ids=str)
def test_the_server_does_not_believe_a_worker(confined, lie):
    assert misbehave(confined, "forge", **{"status": 200, "outcome": 0, "size": 0} | lie)[0] == 500


def test_a_worker_that_has_grown_is_replaced(confined):
    pid = misbehave(confined, "leak")[1]["pid"]
    eventually(lambda: has_ended(pid))


def test_a_tenants_code_cache_is_its_own_and_bounded(confined):
    cached = lambda tenant: misbehave(confined, "look", tenant)[1]["cached"]
    before, frugal = cached("alpha"), confined.connect("frugal")
    assert [frugal.compile(f"def f(x): return x + {number}").f(1) for number in range(50)] == list(range(1, 51))
    assert cached("alpha") == before and 64 << 10 < cached("frugal") <= 128 << 10
