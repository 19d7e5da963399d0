"""Starting, stopping, and the lives of workers, with real processes."""

import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil

import kernbox as kb
from support.service import ENDLESS, Server, answer_of, eventually, has_ended, tenant_table

PATIENT = tenant_table("alpha", timeout=600.0) + tenant_table("beta", timeout=600.0)


def serve(*arguments):
    command = [sys.executable, "-m", "kernbox", "serve", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def test_with_no_configuration_it_listens_on_loopback_and_prints_a_token(tmp_path):
    with Server(tmp_path) as server:
        label, token = server.process.stdout.readline().split()
        listening = [
            one.laddr for one in psutil.Process(server.process.pid).net_connections() if one.status == "LISTEN"
        ]
        assert (label, listening) == ("token:", [("127.0.0.1", server.port)])
        assert kb.connect(server.url, token=token).compile(ENDLESS).spin(0) == 7
        assert server.request("GET", "/v1/tenant")[0] == 401
        server.process.send_signal(signal.SIGHUP)
        eventually(lambda: "started without --config" in server.log)
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(60) == 0 and "Traceback" not in server.log


def test_a_bad_configuration_or_a_taken_port_is_one_line(tmp_path):
    (tmp_path / "bad.toml").write_text(tenant_table("alpha", timeout=-1))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        runs = serve("--config", tmp_path / "bad.toml", "--port", 0), serve("--port", taken.getsockname()[1])
    for done, cause in zip(runs, ("tenants.alpha.timeout", "cannot listen on 127.0.0.1")):
        assert done.returncode == 1 and cause in done.stderr and done.stderr.count("\n") == 1


def test_a_worker_never_serves_two_tenants(server):
    def work(tenant):
        kernel = server.connect(tenant).compile("def shared(x): return x + 1").shared
        return [kernel(number) for number in range(10)]

    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(work, ["alpha", "beta"] * 3)) == [list(range(1, 11))] * 6
    eventually(lambda: len(server.calls(function="shared")) == 60)
    pairs = {(line["worker"], line["tenant"]) for line in server.calls() if line["worker"]}
    assert len(pairs) == len({worker for worker, _ in pairs}) >= 2


def test_a_dead_worker_or_template_is_replaced(server):
    pid = server.worker_of("beta")
    os.kill(pid, signal.SIGKILL)
    assert (pid := server.worker_of("beta")) and not has_ended(pid)
    server.template.kill()
    eventually(lambda: has_ended(pid))
    assert server.worker_of("beta") != pid


def test_a_call_whose_worker_is_killed_is_answered_by_the_next(server):
    pid = server.worker_of("beta")
    os.kill(pid, signal.SIGSTOP)
    call = server.open("POST", "/v1/call/spin", {"source": ENDLESS, "arguments": [0]}, "beta")
    eventually(lambda: server.metric("kernbox_running_calls") == 1)
    os.kill(pid, signal.SIGKILL)
    assert answer_of(call)[1]["result"] == 7


def test_a_call_is_charged_for_workers_that_were_lost_or_stopped(server):
    spent = lambda pid: sum(psutil.Process(pid).cpu_times()[:2])
    counted = server.metric("kernbox_cpu_seconds_total", tenant="small")
    earlier = len(server.calls(tenant="small", outcome="cancelled"))
    start = spent(first := server.worker_of("small"))
    known = set(server.template.children())
    call = server.start_spinning("small")
    eventually(lambda: spent(first) > start + 0.25)
    os.kill(first, signal.SIGKILL)
    [second] = eventually(lambda: set(server.template.children()) - known)
    eventually(lambda: spent(second.pid) > 0.25)
    call.close()
    [line] = eventually(lambda: server.calls(tenant="small", outcome="cancelled")[earlier:])
    assert line["cpu_seconds"] > 0.4 and server.metric("kernbox_cpu_seconds_total", tenant="small") > counted + 0.4


def test_shutdown_finishes_calls_answers_those_it_cannot_finish_and_leaves_no_process(tmp_path):
    with Server(tmp_path, f"{PATIENT}[service]\nshutdown_seconds = 4") as server:
        request = {"source": ENDLESS, "arguments": [0]}
        assert server.request("POST", "/v1/call/spin", request, "alpha")[1]["result"] == 7
        paused = server.worker_of("alpha"), server.worker_of("beta")
        for pid in paused:
            os.kill(pid, signal.SIGSTOP)
        calls = [server.open("POST", "/v1/call/spin", request, tenant) for tenant in ("alpha", "beta")]
        eventually(lambda: server.metric("kernbox_running_calls") == 2)
        family = [one.pid for one in psutil.Process(server.process.pid).children(recursive=True)]
        server.process.terminate()
        eventually(lambda: all(one.status != "LISTEN" for one in psutil.Process(server.process.pid).net_connections()))
        os.kill(paused[0], signal.SIGCONT)
        assert [answer_of(call)[0] for call in calls] == [200, 503]
        assert server.process.wait(60) == 0 and "Traceback" not in server.log
        assert all(map(has_ended, family))


def test_workers_end_with_a_server_that_is_killed(tmp_path):
    with Server(tmp_path, PATIENT) as server:
        pid, template = server.worker_of("alpha"), server.template.pid
        call = server.start_spinning("alpha")
        eventually(lambda: server.metric("kernbox_running_calls") == 1)
        server.process.kill()
        eventually(lambda: has_ended(pid) and has_ended(template))
        call.close()


def test_replicas_share_nothing_so_any_of_them_can_answer(server, tmp_path):
    np.save(tmp_path / "prices.npy", np.arange(12.0).reshape(3, 4))
    config = f'{PATIENT}[datasets.prices]\npath = "prices.npy"\ntenants = ["alpha"]\n'
    remote = server.connect("alpha")
    total = remote.compile("def total(a): return a.sum()").total
    with Server(tmp_path, config) as replica:
        # As a load balancer would, send the next call to a replica that has never seen the module.
        total._text.transport = replica.connect("alpha")._transport
        assert total(remote.dataset("prices")) == 66
        eventually(lambda: replica.calls(function="total"))


def test_idle_workers_are_bounded_in_number_and_in_time(tmp_path):
    with Server(tmp_path, f"{PATIENT}[service]\nidle_workers = 1\nidle_seconds = 2") as server:
        pids = server.worker_of("alpha"), server.worker_of("beta")
        assert server.metric("kernbox_workers") <= 1
        eventually(lambda: all(map(has_ended, pids)) and server.metric("kernbox_workers") == 0)
