"""Runs cases and reports each on a line of JSON. `supervisor.py` starts it, so that an abort or a hang is seen."""

import faulthandler
import json
import os
import random
import signal
import sys
import time
import traceback
import warnings

from . import code_objects, stored, texts
from .outcomes import Finding

# How to make a case from a `random.Random`, and how to run it.
TARGETS = {
    "mutated": (texts.mutated, texts.run),
    "nested": (texts.nested, texts.run),
    "calls": (texts.calls, texts.run),
    "generated": (texts.generated, texts.run),
    "borrowed": (texts.borrowed, texts.run),
    "bytecode": (code_objects.damaged, code_objects.run),
    "signatures": (stored.signature, stored.run_signature),
    "pickles": (stored.seed, stored.run_pickle),
    "cache": (stored.seed, stored.run_cache),
}
CPU_SECONDS_PER_CASE = 5
WALL_SECONDS_PER_CASE = 600


def case_of(target, seed):
    return TARGETS[target][0](random.Random(f"{target} {seed}"))


def describe(error):
    """The first line is much the same for every case of one fault."""
    if isinstance(error, Finding):
        return str(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} in {os.path.basename(place.filename)}, {place.name}\n{error}"


def main(target, first, stop, seconds):
    # Kernels print.
    reports = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    faulthandler.enable()
    faulthandler.register(signal.SIGPROF, chain=True)
    warnings.simplefilter("ignore")
    deadline = time.monotonic() + seconds
    for seed in range(first, stop):
        if time.monotonic() > deadline:
            break
        case = case_of(target, seed)
        # Either signal ends the process, even in native code.
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS_PER_CASE)
        signal.alarm(WALL_SECONDS_PER_CASE)
        try:
            outcome, finding = TARGETS[target][1](case), None
        except BaseException as error:  # A panic is not an Exception.
            outcome, finding = "failed", describe(error)[:2000]
        print(json.dumps([seed, outcome, finding]), file=reports)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), float(sys.argv[4]))
