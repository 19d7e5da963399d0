"""Many tenants make calls, run jobs and keep data, while the service reloads and its workers and replicas are killed.

    python tests/benchmarks/service_chaos.py [--tenants 100] [--seconds 300]

Two replicas on loopback share a store. All tenants use the same names for their kernels and their dataset, and every
value says whose it is. A request may fail while its replica is down; what was acknowledged must never be lost. First,
on the quiet service, it compares a small call's latency with and without a loop in every slot for jobs.
The exit status is 1 if a target is missed.
"""

import argparse
import contextlib
import signal
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

import numpy as np
import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))

import kernbox as kb  # noqa: E402
from support.service import ENDLESS, Server, eventually, tenant_table  # noqa: E402

SOURCE = """
import numpy as np

def shifted(x, by):
    return x + by

def stamped(stamp, size):
    print(stamp)
    return np.full(size, stamp)
"""
SIZE = 20_000
JOB_SLOTS = 4
MOST_LATENCY_RATIO = 3.0
# A stamp is a tenant's number times this, plus the version of its dataset.
VERSIONS = 1_000_000


class Replicas:
    def __init__(self, folder, config):
        self._folder, self._config = Path(folder), config
        self.servers = [self._start(0), self._start(1)]
        self.faults = 0

    def _start(self, position):
        (folder := self._folder / str(position)).mkdir(exist_ok=True)
        return Server(folder, self._config)

    def kill_and_restart(self, position):
        self.servers[position].process.kill()
        self._retire(self.servers[position])
        self.servers[position] = self._start(position)

    def _retire(self, server):
        server.stop()
        self.faults += server.log.count("Traceback")

    def close(self):
        for server in self.servers:
            self._retire(server)


class Tenant:
    def __init__(self, number, replicas, note):
        self._number, self._replicas, self._note = number, replicas, note
        self._random = np.random.default_rng(number)
        # The dataset must have the last version that was acknowledged, or a later one that was sent.
        self._acknowledged = self._sent = 0
        self._accepted = {}

    def _connect(self):
        return self._replicas.servers[self._random.integers(2)].connect(f"t{self._number}", wait=120)

    def act(self, finished, rate, job_ids):
        while not finished.wait(self._random.exponential(1 / rate)):
            action = self._random.choice([self._call, self._call, self._put, self._keep, self._fetch, self._pry])
            self._attempt(action, job_ids)

    def settle(self):
        """Once the killing has stopped, nothing may fail."""
        for id, stamp in self._accepted.items():
            self._attempt(lambda remote, _, id=id, stamp=stamp: self._check_job(remote.job(id), stamp), None, "lost")
        self._attempt(self._fetch, None, "lost")

    def _attempt(self, action, job_ids, if_unavailable="unavailable"):
        try:
            with self._connect() as remote:
                action(remote, job_ids)
        except kb.ServiceError as error:
            self._note(if_unavailable if error.status in (None, 503) else "lost", error)
        except Exception as error:
            self._note("wrong", error)

    def _next_stamp(self):
        self._sent += 1
        return self._number * VERSIONS + self._sent

    def _call(self, remote, _):
        x = self._random.integers(0, 1 << 40, 1000)
        is_right = np.array_equal(remote.compile(SOURCE).shifted(x, self._number), x + self._number)
        self._note("call" if is_right else "wrong")

    def _put(self, remote, _):
        remote.put("data", np.full(SIZE, self._next_stamp()))
        self._acknowledged = self._sent
        self._note("put")

    def _keep(self, remote, job_ids):
        job = remote.compile(SOURCE).stamped.submit(stamp := self._next_stamp(), SIZE)
        self._accepted[job.id], job_ids[self._number] = stamp, job.id
        with self._connect() as other:
            other.job(job.id).keep("data")
        self._acknowledged = self._sent
        self._note("keep")

    def _check_job(self, job, stamp):
        is_right = np.array_equal(job.result(timeout=120), np.full(SIZE, stamp)) and job.output == f"{stamp}\n"
        self._note("job" if is_right else "wrong")

    def _fetch(self, remote, _):
        if not self._acknowledged:
            return
        data = remote.dataset("data").fetch()
        owner, version = divmod(int(data[0]), VERSIONS)
        if owner != self._number:
            self._note("leaked")
        elif data.shape != (SIZE,) or (data != data[0]).any():
            self._note("torn")
        else:
            self._note("fetch" if self._acknowledged <= version <= self._sent else "lost")

    def _pry(self, remote, job_ids):
        for id in [id for number, id in job_ids.copy().items() if number != self._number][-1:]:
            try:
                remote.job(id)
                self._note("leaked")
            except kb.ServiceError as error:
                if error.status != 404:
                    raise
                self._note("stranger's job refused")


def disturb(replicas, finished, options, note):
    random, restarted = np.random.default_rng(0), time.monotonic()
    while not finished.wait(1 / options.kills):
        server = replicas.servers[position := random.integers(2)]
        if time.monotonic() - restarted > options.lifetime:
            replicas.kill_and_restart(position)
            restarted = time.monotonic()
            note("replica killed")
        elif random.random() < 0.2:
            server.process.send_signal(signal.SIGHUP)
            note("reload")
        else:
            with contextlib.suppress(psutil.NoSuchProcess, IndexError):
                workers = server.template.children()
                victims = [one for one in workers if one.status() == psutil.STATUS_RUNNING] or workers
                victims[random.integers(max(len(victims), 1))].kill()
                note("worker killed")


def latencies(replicas):
    """The medians of a small call when the service is idle, and when every slot for jobs has a loop."""
    small = replicas.servers[0].connect("t0").compile(SOURCE).shifted

    def median():
        times = []
        for _ in range(100):
            time.sleep(0.005)
            start = time.perf_counter()
            small(1, 2)
            times.append(time.perf_counter() - start)
        return statistics.median(times)

    idle, spin = median(), replicas.servers[0].connect("looper").compile(ENDLESS).spin
    jobs = [spin.submit(1) for _ in range(JOB_SLOTS)]
    eventually(lambda: sum(one.metric("kernbox_running_jobs") for one in replicas.servers) == JOB_SLOTS)
    # A job is the equal of calls for its first quarter of a second.
    time.sleep(0.3 * JOB_SLOTS)
    busy = median()
    for job in jobs:
        job.delete()
    return idle, busy


def load(replicas, options):
    events, finished, job_ids = [], threading.Event(), {}

    def note(event, error=None):
        events.append(event)
        if error and event != "unavailable":
            print(f"{event}: {error!r}", file=sys.stderr)

    tenants = [Tenant(number, replicas, note) for number in range(options.tenants)]
    threads = [threading.Thread(target=one.act, args=(finished, options.rate, job_ids)) for one in tenants]
    threads.append(threading.Thread(target=disturb, args=(replicas, finished, options, note)))
    for thread in threads:
        thread.start()
    try:
        time.sleep(options.seconds)
    finally:
        finished.set()
        for thread in threads:
            thread.join()
    for tenant in tenants:
        tenant.settle()
    return Counter(events)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tenants", type=int, default=100)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--rate", type=float, default=0.3, help="actions a second of each tenant")
    parser.add_argument("--kills", type=float, default=2, help="workers killed, or reloads, a second")
    parser.add_argument("--lifetime", type=float, default=10, help="seconds between the kills of replicas")
    options = parser.parse_args()
    config = f'[service]\nstore = "../store"\nparallel_jobs = {JOB_SLOTS // 2}\nidle_workers = {options.tenants}\n'
    config += "".join(tenant_table(f"t{number}", timeout=60, compile_timeout=60) for number in range(options.tenants))
    config += tenant_table("looper", job_timeout="10m", concurrency=JOB_SLOTS)
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Replicas(folder, config)) as replicas:
        idle, busy = latencies(replicas)
        print(f"{options.tenants} tenants on {psutil.cpu_count()} cores, load average {psutil.getloadavg()[0]:.1f}")
        print(f"a small call: {idle * 1000:.2f} ms when idle, {busy * 1000:.2f} ms beside {JOB_SLOTS} looping jobs")
        counts = load(replicas, options)
    failures = {name: counts.pop(name, 0) for name in ("wrong", "lost", "torn", "leaked")} | {"faults": replicas.faults}
    for group in (dict(sorted(counts.items())), failures):
        print(", ".join(f"{name}: {count}" for name, count in group.items()))
    was_tried = all(counts[name] for name in ("job", "fetch", "reload", "worker killed", "replica killed"))
    return 0 if was_tried and not any(failures.values()) and busy <= MOST_LATENCY_RATIO * idle else 1


if __name__ == "__main__":
    sys.exit(main())
