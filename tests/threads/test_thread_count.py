"""Reading and setting the number of threads, in Python and in kernels."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import kernbox as kb


def test_the_count_belongs_to_the_thread_that_sets_it():
    with ThreadPoolExecutor(1) as other:
        other.submit(kb.set_num_threads, np.int32(7)).result()
        assert (kb.get_num_threads(), other.submit(kb.get_num_threads).result()) == (4, 7)


def test_a_kernel_reads_and_sets_the_count():
    @kb.njit
    def exchange(count):
        before = kb.get_num_threads()
        kb.set_num_threads(count)
        return before, kb.get_num_threads(), kb.get_thread_id()

    assert exchange(3) == (4, 3, 0)
    assert kb.get_num_threads() == 3
    with pytest.raises(ValueError, match="between 1 and 1024"):
        exchange(0)


@pytest.mark.parametrize("count", [0, -1, 1025, 10**30, 2.0, "2", None])
def test_a_bad_count_is_refused(count):
    with pytest.raises(ValueError if isinstance(count, int) else TypeError):
        kb.set_num_threads(count)
    assert kb.get_num_threads() == 4


def test_the_environment_gives_the_first_count():
    def started_with(text):
        command = [sys.executable, "-c", "import kernbox; print(kernbox.get_num_threads())"]
        done = subprocess.run(command, env=os.environ | {"KERNBOX_NUM_THREADS": text}, capture_output=True, text=True)
        return int(done.stdout), done.stderr

    assert started_with("37") == (37, "")
    count, warning = started_with("many")
    assert 1 <= count <= os.cpu_count()
    assert 'KERNBOX_NUM_THREADS must be a whole number from 1 to 1024, not "many"' in warning


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("unshare"), reason="needs Linux's namespaces")
def test_the_default_count_honours_a_control_groups_quota(tmp_path):
    """The child has a folder of ours in place of the control groups, in a namespace of its own."""
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, group = line.split(":", 2)
        folder = tmp_path / ("cpu" if "cpu" in controllers.split(",") else "") / group.lstrip("/")
        folder.mkdir(parents=True, exist_ok=True)
        files = {
            "cgroup.controllers": "cpu",
            "cpu.max": "150 100",
            "cpu.cfs_quota_us": "150",
            "cpu.cfs_period_us": "100",
        }
        for name, text in files.items():
            (folder / name).write_text(text)
    inside = ["unshare", "-rm", "sh", "-c", 'mount --bind "$0" /sys/fs/cgroup && exec "$@"', tmp_path]
    if len(os.sched_getaffinity(0)) < 2 or subprocess.run([*inside, "true"], capture_output=True).returncode:
        pytest.skip("needs two cores, and the right to make a namespace")
    command = [*inside, sys.executable, "-c", "import kernbox; print(kernbox.get_num_threads())"]
    assert subprocess.check_output(command, env=os.environ | {"KERNBOX_NUM_THREADS": ""}) == b"1\n"
