"""A call reads one whole version of a dataset, and the newest, or is told why it cannot."""

import os
import signal
import warnings
from pathlib import Path

import numpy as np
import psutil
import pytest

import kernbox as kb
from support.compare import assert_same
from support.service import Server, answer_of, eventually, tenant_table

SOURCE = """
def same(d): return d
def ends(d): return len(d), d[0], d[-1]
def until_changed(d):
    while d[0] == 1:
        print(end="")
    return d[0]
def busy(d, n):
    x = 0.0
    for i in range(n):
        x = x / 3 + i
    return d[0], x
"""
CONFIG = tenant_table("alpha", timeout=600.0, compile_timeout=60.0, memory="8M", max_request="1M", cache="8M")
CONFIG += "".join(f'[datasets.{name}]\npath = "{name}.npy"\ntenants = ["alpha"]\n' for name in ("data", "other"))


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("datasets")
    for name in ("data", "other"):
        np.save(folder / f"{name}.npy", np.arange(3))
    with Server(folder, CONFIG) as server:
        yield server


@pytest.fixture
def path(served):
    replace(served.folder / "data.npy", np.ones(1000))
    return served.folder / "data.npy"


@pytest.fixture(scope="module")
def read(served):
    remote = served.connect("alpha")
    module = remote.compile(SOURCE)
    return lambda kernel, name="data": module[kernel](remote.dataset(name))


def replace(path, array):
    with warnings.catch_warnings(action="ignore"):
        np.save(path.with_name("next.npy"), array)
    path.with_name("next.npy").replace(path)


def start_reading(server, function, *arguments):
    """Returns once the call's kernel has the file in its heap, where it is mapped privately."""
    maps = Path(f"/proc/{(pid := server.worker_of('alpha'))}/maps")
    request = {"source": SOURCE, "arguments": [{"type": "dataset", "name": "data"}, *arguments]}
    call = server.open("POST", f"/v1/call/{function}", request, "alpha")
    eventually(lambda: any(" rw-p " in line and "data.npy" in line for line in maps.read_text().splitlines()))
    return call, pid


@pytest.mark.parametrize("save", [np.save, replace])
def test_each_call_reads_the_newest_version(served, path, read, save):
    worker = served.worker_of("alpha")
    for array in (np.arange(1000), np.arange(1000.0), np.arange(2500.0), np.arange(7, dtype=">i2"), np.ones((3, 2)).T):
        save(path, array)
        assert_same(read("same"), array)
    assert served.worker_of("alpha") == worker
    assert served.calls(function="same")[-1]["datasets"] == ["data"]


def test_a_link_may_be_pointed_at_another_file(path, read):
    for number in (5, 6):
        np.save(path.with_name(f"{number}.npy"), np.full(2, number))
        path.with_name("link").symlink_to(f"{number}.npy")
        path.with_name("link").replace(path)
        assert read("ends") == (2, number, number)


def test_a_call_keeps_its_version_while_later_calls_get_the_next(served, path, read):
    call, pid = start_reading(served, "busy", 200_000_000)
    os.kill(pid, signal.SIGSTOP)
    try:
        replace(path, np.full(4, 2.0))
        assert read("ends") == (4, 2, 2)
    finally:
        os.kill(pid, signal.SIGCONT)
    assert answer_of(call)[1]["result"]["items"][0]["base64"] == "AAAAAAAA8D8="
    assert [read("ends") for _ in range(3)] == [(4, 2, 2)] * 3


@pytest.mark.parametrize("hides_it", [False, True])
def test_a_file_that_is_written_over_during_a_call_gives_no_result(served, path, read, hides_it):
    before = path.stat()
    call, pid = start_reading(served, "until_changed")
    os.kill(pid, signal.SIGSTOP)
    np.save(path, np.full(1000, 2.0))
    if hides_it:
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    os.kill(pid, signal.SIGCONT)
    status, reply, _ = answer_of(call)
    assert status == 503 and "'data' was written over during the call" in reply["detail"]
    assert read("ends") == (1000, 2, 2)


def test_a_file_that_is_half_written_is_not_read_and_holds_up_no_other(path, read):
    assert read("ends") == (1000, 1, 1)
    mapped = np.load(path, mmap_mode="r+")
    mapped[:500] = 2
    with pytest.raises(kb.ServiceError, match="503.*'data' is being written"):
        read("ends")
    assert read("ends", "other") == (3, 0, 2)
    mapped[500:] = 2
    del mapped
    assert read("ends") == (1000, 2, 2)


@pytest.mark.parametrize("spoil", [Path.unlink, Path.touch, os.mkfifo, Path.mkdir], ids=lambda one: one.__name__)
def test_a_file_that_cannot_be_read_is_reported_and_found_again(served, path, read, spoil):
    if spoil is not Path.unlink:
        path.unlink()
    spoil(path)
    with pytest.raises(kb.ServiceError, match="503.*dataset 'data'") as caught:
        read("ends")
    assert str(served.folder) not in str(caught.value)
    if path.is_dir():
        path.rmdir()
    replace(path, np.ones(5))
    assert read("ends") == (5, 1, 1)


def test_no_process_keeps_an_old_version_on_the_disk_once_the_next_is_read(served, path, read):
    assert read("ends") == (1000, 1, 1)
    replace(path, np.ones(2))
    assert read("ends") == (2, 1, 1)
    worker = eventually(lambda: served.calls(function="ends"))[-1]["worker"]
    held = [os.path.realpath(one) for pid in (worker, served.process.pid) for one in Path(f"/proc/{pid}/fd").iterdir()]
    assert [name for name in held if name.endswith(".npy (deleted)")] == []


def test_the_largest_dataset_takes_none_of_a_workers_memory(served, path, read):
    length = (3 << 30) // 8 - 16
    large = np.lib.format.open_memmap(path.with_name("next.npy"), "w+", np.float64, (length,))
    large[-1] = 5
    # Its writer has not closed it, but has put it in place.
    path.with_name("next.npy").replace(path)
    worker = psutil.Process(served.worker_of("alpha"))
    bound = lambda: [line for line in Path(f"/proc/{worker.pid}/limits").read_text().splitlines() if "data" in line]
    before = bound()
    assert read("ends") == (length, 0, 5)
    assert bound() == before


@pytest.mark.parametrize("names", [["μ", "größe", "a\\μ'"], [f"question_{at}" for at in range(3000)]], ids=len)
def test_a_table_may_have_any_columns(served, path, read, names):
    table = np.arange(2.0 * len(names)).view([(name, "f8") for name in names])
    replace(path, table)
    remote = served.connect("alpha")
    assert remote.compile(f"def last(d): return d[{names[-1]!r}][1]").last(remote.dataset("data")) == table[1][-1]
    assert_same(read("same"), table)
