"""Runs a range of seeds in child processes, and goes on after one that dies."""

import json
import math
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def results(target, first, stop, seconds=math.inf):
    """Yields each seed, how its case ended, and what was wrong with that, if anything."""
    deadline = time.monotonic() + seconds
    while first < stop and (left := deadline - time.monotonic()) > 0:
        command = [sys.executable, "-m", "fuzzing.child", target, str(first), str(stop), str(left)]
        with tempfile.TemporaryFile("w+", errors="replace") as errors:
            with subprocess.Popen(
                command, cwd=Path(__file__).parents[1], stdout=subprocess.PIPE, stderr=errors
            ) as child:
                for line in child.stdout:
                    yield json.loads(line)
                    first += 1
            errors.seek(0)
            if child.returncode > 0:
                raise RuntimeError(f"the fuzzer failed at {target} {first}:\n{errors.read()}")
            if child.returncode == 0:
                return
            yield first, "died", f"the process died of {signal.Signals(-child.returncode).name}\n{errors.read()[:1500]}"
        first += 1
