"""Jobs and a tenant's own datasets, also across kills and replicas."""

import hashlib
import os
import signal
from pathlib import Path

import numpy as np
import pytest

import kernbox as kb
from kernbox.service.config import ConfigError, Limits
from kernbox.service.jobs.folders import Job
from kernbox.service.refusal import Refusal
from kernbox.service.store import OwnDatasets, Store, key_of
from kernbox.service.tenants import Tenant
from support.compare import assert_same
from support.service import Server, eventually, has_ended, tenant_table

SOURCE = """
import numpy as np
def ramp(n, step=1.0):
    print("making", n)
    return np.arange(n) * step
def pair(): return 1, 2
def last(a): return a[-1]
def spin():
    print("begun")
    while True: pass
def until_set(flag):
    print("begun")
    while not flag[0]: pass
    return np.full(3, flag[0])
"""
PATIENT = {"timeout": 60, "compile_timeout": 60, "job_timeout": "10m"}
CONFIG = f"""
[service]
store = "store"
parallel_calls = 1
parallel_jobs = 2
{tenant_table("alpha", storage="100K", **PATIENT)}
{tenant_table("beta", queue=1, **PATIENT)}
{tenant_table("hasty", timeout=60, compile_timeout=60, job_timeout="100ms")}
[anonymous]
[datasets.flag]
path = "flag.npy"
tenants = ["alpha"]
"""


def set_flag(folder, value):
    np.save(folder / "next.npy", np.array([value]))
    (folder / "next.npy").replace(folder / "flag.npy")


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    set_flag(folder := tmp_path_factory.mktemp("jobs"), 0)
    with Server(folder, CONFIG) as server:
        yield server


@pytest.fixture
def alpha(served):
    set_flag(served.folder, 0)
    return served.connect("alpha")


def status_of(action):
    with pytest.raises(kb.ServiceError) as caught:
        action()
    return caught.value.status


def start(kernel, *arguments):
    job = kernel.submit(*arguments)
    assert next(job.follow()) == "begun\n"
    return job


def workers_of_jobs(server):
    """Those that have given way to calls."""
    return [one.pid for one in server.template.children() if os.sched_getscheduler(one.pid) == os.SCHED_IDLE]


def test_a_job_outlives_its_connection_and_only_its_tenant_finds_it(served, alpha):
    with served.connect("alpha") as first:
        id = first.compile(SOURCE).ramp.submit(3, step=0.5).id
    job = alpha.job(id)
    assert (job.result().tolist(), job.done(), job.output) == ([0, 0.5, 1], True, "making 3\n")
    assert id in [each.id for each in alpha.jobs] and served.connect("beta").jobs == []
    for route in ("", "/result", "/output"):
        assert served.request("GET", f"/v1/jobs/{id}{route}", tenant="beta")[0] == 404
    [line] = eventually(lambda: served.calls(job="job", job_id=id))
    assert (line["outcome"], line["source_sha256"]) == ("ok", hashlib.sha256(SOURCE.encode()).hexdigest())
    job.delete()
    assert status_of(lambda: alpha.job(id)) == status_of(lambda: alpha.job("../x")) == 404


def test_a_job_fails_as_its_call_would(served, alpha):
    module = alpha.compile(SOURCE)
    job = module.last.submit(np.ones(0))
    for collect in (job.result, lambda: job.keep("nothing")):
        with pytest.raises(IndexError):
            collect()
    assert status_of(module.last.submit(alpha.dataset("absent")).result) == 404
    assert status_of(lambda: module.pair.submit().keep("pair")) == 422
    with pytest.raises(kb.CompileError, match="writable"):
        module.last.submit(kb.writable(np.ones(1)))
    with pytest.raises(kb.TimeLimitExceeded, match="0.1 s"):
        served.connect("hasty").compile(SOURCE).spin.submit().result()


def test_a_job_that_is_sent_twice_runs_once(served):
    request = {"source": SOURCE, "arguments": [2]}
    answers = [served.request("POST", f"/v1/submit/ramp?id={'a' * 32}", request, "alpha")[1] for _ in range(2)]
    assert answers == [{"id": "a" * 32}] * 2 and served.connect("alpha").job("a" * 32).result().tolist() == [0, 1]
    assert served.request("GET", f"/v1/jobs/{'a' * 32}", tenant="alpha")[1]["runs"] == 1


def test_looping_jobs_leave_calls_their_slots_and_the_processor_until_they_are_cancelled(served):
    module = served.connect("beta").compile(SOURCE)
    jobs = [start(module.spin), start(module.spin), module.spin.submit()]
    assert status_of(module.spin.submit) == 429 and module.pair() == (1, 2)
    with pytest.raises(TimeoutError, match="goes on"):
        jobs[0].result(timeout=0)
    pids = eventually(lambda: len(found := workers_of_jobs(served)) == 2 and found)
    assert (jobs[2].output, jobs[2].done()) == ("", False)
    for job in reversed(jobs):
        job.cancel()
        assert job.done() and status_of(job.result) == 410
    eventually(lambda: all(map(has_ended, pids)) and len(served.calls(job="job", outcome="cancelled")) == 2)


def test_results_and_arrays_become_datasets_of_the_tenants_own(served, alpha):
    module = alpha.compile(SOURCE)
    kept = module.ramp.submit(10_000).keep("Ramp")
    assert (kept.shape, kept.dtype, len(kept), module.last(kept)) == ((10_000,), np.float64, 10_000, 9999)
    assert eventually(lambda: served.calls(job="keep", datasets=["Ramp"]))[0]["reply_bytes"] < 100
    table = np.array([(1, 0.5), (2, 1.5)], [("n", ">i2"), ("μ", "f4")])
    own = alpha.put("ramp", table)
    assert_same(own.fetch(), table)
    assert (own.columns, own["μ"].dtype, module.last(own["μ"])) == (["n", "μ"], np.float32, 1.5)
    assert alpha.datasets == ["flag", "Ramp", "ramp"] and served.connect("beta").datasets == []
    assert status_of(served.connect("beta").dataset("ramp").fetch) == status_of(own["m"].fetch) == 404

    assert status_of(lambda: alpha.put("more", np.ones(5000))) == 413
    assert alpha.put("Ramp", [1, 2]).fetch().tolist() == [1, 2] and len(alpha.put("more", np.ones(5000))) == 5000
    for name in ("Ramp", "ramp", "more"):
        alpha.dataset(name).delete()
    assert alpha.datasets == ["flag"]


def test_only_a_tenants_own_data_can_be_fetched_replaced_or_deleted(served, alpha):
    flag, visitor = alpha.dataset("flag"), kb.connect(served.url)
    assert (flag.shape, status_of(flag.fetch), status_of(flag.delete)) == ((1,), 403, 403)
    assert [status_of(lambda name=name: alpha.put(name, 1)) for name in ("flag", "a b", ".a")] == [409, 422, 422]
    assert status_of(lambda: visitor.put("a", 1)) == status_of(visitor.compile(SOURCE).pair.submit) == 403


def test_a_job_whose_worker_is_killed_starts_again(served, alpha):
    job = start(alpha.compile(SOURCE).until_set, alpha.dataset("flag"))
    [pid] = eventually(lambda: workers_of_jobs(served))
    set_flag(served.folder, 5)
    os.kill(pid, signal.SIGKILL)
    assert (job.result().tolist(), job.output) == ([5, 5, 5], "begun\n")


def test_a_replica_serves_and_finishes_the_work_of_one_that_is_killed(served, alpha, tmp_path):
    config = CONFIG.replace('"store"', f'"{served.folder}/store"').replace("flag.npy", f"{served.folder}/flag.npy")
    served.process.send_signal(signal.SIGSTOP)
    try:
        with Server(tmp_path, config) as doomed:
            remote = doomed.connect("alpha")
            remote.put("before", np.arange(4))
            id = start(remote.compile(SOURCE).until_set, remote.dataset("flag")).id
            doomed.process.kill()
    finally:
        set_flag(served.folder, 7)
        served.process.send_signal(signal.SIGCONT)
    assert alpha.job(id).keep("after").fetch().tolist() == [7, 7, 7]
    assert alpha.dataset("before").fetch().tolist() == [0, 1, 2, 3]
    assert "Traceback" not in served.log + doomed.log


def test_without_a_store_nothing_is_left_even_by_a_kill(tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    with Server(tmp_path, tenant_table("alpha"), environment=os.environ | {"TMPDIR": str(temporary)}) as server:
        assert server.connect("alpha").put("a", 1.5).fetch() == 1.5 and any(temporary.iterdir())
        server.process.kill()
        eventually(lambda: not any(temporary.iterdir()))


def test_a_store_is_known_by_its_format(tmp_path):
    tenant = Tenant("a", "a", Limits())
    OwnDatasets(Store(str(tmp_path)), tenant).put("x", [b"data"])
    (left := tmp_path / "scratch" / "of-a-killed-replica").mkdir()
    (store := Store(str(tmp_path))).sweep()
    assert OwnDatasets(store, tenant).names() == ["x"] and not left.exists()
    Path(tmp_path, "format").write_text("kernbox store, format 2\n")
    with pytest.raises(ConfigError, match="has format 2, and this kernbox reads 1"):
        Store(str(tmp_path))
    with pytest.raises(ConfigError, match="holds other files"):
        Store(str(tmp_path / "tenants"))


def test_only_jobs_that_were_collected_or_have_expired_give_way(tmp_path):
    store, tenant = Store(str(tmp_path)), Tenant("a", "a", Limits(job_storage=3000))
    first, second, third = (Job(store, key_of("a"), digit * 32) for digit in "123")
    for job in (first, second):
        job.accept(tenant, "f", "application/json", [b"{}"])
        assert job.end(200, [bytes(1000)], tenant) and not job.refuse(Refusal(410, "too late"))
    with pytest.raises(Refusal, match="job_storage"):
        third.accept(tenant, "f", "application/json", [bytes(1000)])
    second.note_collected()
    with pytest.raises(Refusal, match="alone needs more"):
        third.accept(tenant, "f", "application/json", [bytes(3001)])
    third.accept(tenant, "f", "application/json", [bytes(1000)])
    ids = lambda: {job.id for job in Job.all_of(store, key_of("a"))}
    first.expire(60)
    assert ids() == {first.id, third.id}
    first.expire(-1)
    assert ids() == {third.id} == {job.id for job in Job.queue(store).values()}
