"""Judges many seeds on several processes, and adds up what they find."""

import collections
import concurrent.futures
import contextlib
import dataclasses
import faulthandler
import gc
import multiprocessing
import signal
import time

from .generate import generate
from .judge import Failure, first_failure
from .variants import EVERY_VARIANT, Variants


class Overdue(BaseException):
    """A program has taken too long, most likely to compile."""


@contextlib.contextmanager
def within(seconds):
    """Raises `Overdue` after so much processor time, and again each second in case a program swallows it."""

    def interrupt(*_):
        raise Overdue

    signal.signal(signal.SIGPROF, interrupt)
    signal.setitimer(signal.ITIMER_PROF, seconds, 1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


@dataclasses.dataclass
class Findings:
    # For each family, how its programs ran and how their runs ended.
    tallies: dict = dataclasses.field(default_factory=lambda: collections.defaultdict(collections.Counter))
    # Each with its family, its seed, its inputs and the failure.
    failures: list = dataclasses.field(default_factory=list)

    def add(self, other):
        for family, tally in other.tallies.items():
            self.tallies[family].update(tally)
        self.failures += other.failures

    def total(self):
        return sum(self.tallies.values(), collections.Counter())


@dataclasses.dataclass(frozen=True)
class Campaign:
    families: list[str]
    is_thorough: bool
    is_verbose: bool
    # The processor seconds that one program may take.
    patience: float

    def judge(self, seed):
        findings = Findings()
        for family in self.families:
            start, tally = time.process_time(), findings.tallies[family]
            program, all_inputs = generate(family, seed)
            if self.is_verbose:
                print(f"# {family} {seed}\n{program.tidy_text()}", flush=True)
            variants = EVERY_VARIANT if self.is_thorough else Variants.of_seed(family, seed)
            try:
                with within(self.patience):
                    found = first_failure(program, all_inputs, tally, variants)
            except Overdue:
                found = None, Failure("too slow", f"took over {self.patience} s")
            if found:
                findings.failures.append((family, seed, *found))
            tally.update(programs=1, milliseconds=round(1000 * (time.process_time() - start)))
        return findings

    def run(self, seeds, processes):
        """Yields the findings of each seed, in order. A process that crashes raises BrokenExecutor."""
        # Syntax trees are so many objects that the collector would run all the time.
        gc.freeze()
        gc.set_threshold(50_000)
        if processes == 1:
            yield from map(self.judge, seeds)
            return
        context = multiprocessing.get_context("fork")
        pool = concurrent.futures.ProcessPoolExecutor(processes, context, faulthandler.enable)
        try:
            yield from pool.map(self.judge, seeds)
        finally:
            pool.shutdown(cancel_futures=True)
