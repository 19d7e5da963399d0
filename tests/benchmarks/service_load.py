"""Loads a service on loopback with many tenants, while one loops forever and workers are killed at random.

    python tests/benchmarks/service_load.py [--tenants 50] [--seconds 60]

Each tenant calls a kernel of its own at random moments and checks the answer. Stretches with the looping tenant
alternate with equal stretches without it, so that other work on the machine falls on both alike; `--seconds` is the
total of each kind. Workers are killed throughout. The exit status is 1 if a target is missed.
"""

import argparse
import contextlib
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
from support.service import ENDLESS, Server, tenant_table  # noqa: E402

STRETCHES = 4
LOOPER_TIMEOUT = 1.0
LOOPER_THREADS = 4
MOST_LATENCY_RATIO = 3.0
MOST_MEMORY_GROWTH = 0.10


class Load:
    def __init__(self, server, options):
        self.server, self.options = server, options
        self.finished, self.looping = threading.Event(), threading.Event()
        self.phase = "warming"
        self.latencies = {"warming": [], "quiet": [], "looping": []}
        self.events = []
        self.memory = []
        self.answered = Counter()

    def tenant(self, number):
        random = np.random.default_rng(number)
        kernel = self.server.connect(f"t{number}", wait=60).compile(f"def f(x): return x * {number} + x[0]").f
        while not self.finished.wait(random.exponential(1 / self.options.rate)):
            x = random.integers(0, 1 << 40, 1000)
            phase, start = self.phase, time.perf_counter()
            try:
                answer = kernel(x)
            except Exception as error:
                self.events.append("lost")
                print(f"t{number}: {error!r}", file=sys.stderr)
                continue
            self.answered[number] += 1
            self.latencies[phase].append(time.perf_counter() - start)
            self.events.append("right" if np.array_equal(answer, x * number + x[0]) else "wrong")

    def looper(self):
        spin = self.server.connect("looper", wait=60).compile(ENDLESS).spin
        while self.looping.wait() and not self.finished.is_set():
            try:
                spin(1)
                self.events.append("wrong")
            except kb.TimeLimitExceeded:
                self.events.append("stopped")
            except Exception as error:
                self.events.append("lost")
                print(f"looper: {error!r}", file=sys.stderr)

    def killer(self):
        """A quarter of the victims are workers that are running at that moment, if there are any."""
        random = np.random.default_rng(0)
        template = self.server.template
        while not self.finished.wait(1 / self.options.kills):
            with contextlib.suppress(psutil.NoSuchProcess):
                workers = template.children()
                busy = (
                    [one for one in workers if one.status() == psutil.STATUS_RUNNING] if random.random() < 0.25 else []
                )
                if victims := busy or workers:
                    victims[random.integers(len(victims))].kill()
                    self.events.append("killed")

    def measure_memory(self):
        """Proportional set sizes, which count a shared page once."""
        server = psutil.Process(self.server.process.pid)
        sizes = []
        for process in (server, *server.children(recursive=True)):
            with contextlib.suppress(psutil.NoSuchProcess):
                sizes.append(process.memory_full_info().pss / 2**20)
        self.memory.append((sizes[0], sum(sizes)))

    def run(self):
        threads = [threading.Thread(target=self.tenant, args=(number,)) for number in range(self.options.tenants - 1)]
        threads += [threading.Thread(target=self.looper) for _ in range(LOOPER_THREADS)]
        threads.append(threading.Thread(target=self.killer))
        for thread in threads:
            thread.start()
        try:
            # Memory can be compared only once every tenant has a worker with its code.
            while min(self.answered[number] for number in range(self.options.tenants - 1)) < 3:
                self._stretch("warming", 2, looping=True)
                if not all(thread.is_alive() for thread in threads) or "lost" in self.events:
                    raise SystemExit(f"the service failed while warming up:\n{self.server.log[-2000:]}")
            for _ in range(STRETCHES):
                # The looping tenant's queued calls must end before a quiet stretch begins.
                self._stretch("warming", LOOPER_TIMEOUT * LOOPER_THREADS, looping=False)
                self.measure_memory()
                self._stretch("quiet", self.options.seconds / STRETCHES, looping=False)
                self._stretch("looping", self.options.seconds / STRETCHES, looping=True)
            self._stretch("warming", LOOPER_TIMEOUT * LOOPER_THREADS, looping=False)
            self.measure_memory()
        finally:
            self.finished.set()
            self.looping.set()
            for thread in threads:
                thread.join()

    def _stretch(self, phase, seconds, looping):
        self.phase = phase
        self.looping.set() if looping else self.looping.clear()
        time.sleep(seconds)


def report(load):
    """Prints the figures, and returns whether every target is met."""
    counts = Counter(load.events)
    print(f"{load.options.tenants} tenants on {psutil.cpu_count()} cores, load average {psutil.getloadavg()[0]:.1f}")
    print(f"answers: {counts['right']} right, {counts['wrong']} wrong, {counts['lost']} lost")
    print(f"endless calls stopped: {counts['stopped']}; workers killed: {counts['killed']}")
    for phase in ("quiet", "looping"):
        median, tail = np.percentile(load.latencies[phase], [50, 99]) * 1000
        print(f"{phase}: {len(load.latencies[phase])} calls, median {median:.2f} ms, 99th percentile {tail:.1f} ms")
    ratio = statistics.median(load.latencies["looping"]) / statistics.median(load.latencies["quiet"])
    print(f"ratio of medians: {ratio:.2f} (target: at most {MOST_LATENCY_RATIO:g})")
    growths = []
    for name, sizes in zip(("server", "all processes"), zip(*load.memory)):
        growths.append(sizes[-1] / sizes[0] - 1)
        print(f"memory of {name}: {', '.join(f'{size:.0f}' for size in sizes)} MiB ({growths[-1]:+.1%})")
    is_sound = not counts["wrong"] and not counts["lost"] and counts["stopped"] and counts["killed"]
    return is_sound and ratio <= MOST_LATENCY_RATIO and max(growths) <= MOST_MEMORY_GROWTH


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tenants", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--rate", type=float, default=3, help="calls a second from each tenant")
    parser.add_argument("--kills", type=float, default=2, help="workers killed a second")
    options = parser.parse_args()
    config = "".join(tenant_table(f"t{number}") for number in range(options.tenants - 1))
    config += tenant_table("looper", timeout=LOOPER_TIMEOUT)
    with tempfile.TemporaryDirectory() as folder, Server(folder, config) as server:
        load = Load(server, options)
        load.run()
    return 0 if report(load) else 1


if __name__ == "__main__":
    sys.exit(main())
