"""`cache=True` reuses machine code, and nothing that happens to the files can change a result."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import kernbox as kb
from kernbox.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("KERNBOX_CACHE_DIR", str(tmp_path / "parent" / "cache"))
    monkeypatch.delenv("KERNBOX_CACHE_SIZE", raising=False)
    return tmp_path / "parent" / "cache"


def was_cached(kernel):
    (overload,) = kernel.overloads.values()
    return overload.was_cached


def is_hit(factor=2, dtype=float, **options):
    """Compiles a new kernel, and checks its result."""
    kernel = kb.njit(**{"cache": True} | options)(lambda a: (a * factor).sum())
    assert kernel(np.ones(100, dtype)) == 100 * factor
    return was_cached(kernel)


def test_the_same_kernel_is_found_and_any_other_is_not():
    assert [is_hit(), is_hit(), is_hit(3), is_hit(dtype=int), is_hit(3), is_hit()] == [0, 1, 0, 0, 1, 1]


def test_options_that_change_the_code_change_the_key():
    def divide(**options):
        return kb.njit(cache=True, **options)(lambda a, b: a / b)(1.0, 0.0)

    assert divide(error_model="numpy") == np.inf
    with pytest.raises(ZeroDivisionError):
        divide()


def test_nothing_is_kept_or_read_without_the_option(folder):
    assert not is_hit(cache=False) and not folder.exists()
    assert not is_hit() and not is_hit(cache=False)


def test_ufuncs_and_gufuncs_are_cached():
    def first(row, out):
        out[0] = row[0]

    for expected in False, True:
        ufunc, gufunc = kb.vectorize(cache=True)(lambda x: x + 1), kb.guvectorize("(n)->()", cache=True)(first)
        assert gufunc(ufunc(np.ones((2, 3)))).tolist() == [2, 2]
        assert was_cached(ufunc) == was_cached(gufunc) == expected


def test_equal_code_keeps_its_own_messages_and_lines():
    def one(x):
        raise ValueError("one")

    def two(x):
        raise KeyError("two")

    for function, error in (one, ValueError), (two, KeyError), (one, ValueError):
        with pytest.raises(error, match=function.__name__) as caught:
            kb.njit(cache=True)(function)(1)
        assert caught.traceback[-1].lineno == function.__code__.co_firstlineno


PROGRAM = """
import numpy as np
import kernbox as kb
from tariff import fee

@kb.njit(cache=True)
def bill(amounts):
    kinds = {int(amount): fee(amount) for amount in np.sort(amounts)}
    return sum(kinds.values()) + np.exp(amounts - amounts).mean()

print(bill(np.array([300.0, 100.0])), *(overload.was_cached for overload in bill.overloads.values()))
"""


def test_another_process_finds_the_code_until_a_callee_is_edited(tmp_path):
    def run(divisor):
        (tmp_path / "tariff.py").write_text(f"def fee(amount):\n    return amount // {divisor}\n")
        command = [sys.executable, "-B", tmp_path / "billing.py"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()

    (tmp_path / "billing.py").write_text(PROGRAM)
    assert [run(10), run(10), run(4)] == [["41.0", "False"], ["41.0", "True"], ["101.0", "False"]]


MAIN = """\
import kernbox as kb
import units

@kb.njit(cache=True)
def area(side):
    return units.to_metres(side) ** 2

print(area(3))
"""
UNITS = """\
import kernbox as kb
SCALE = {scale}

@kb.njit(cache=True)
def to_metres(length):
    return length {operator} SCALE
"""


def test_a_cached_kernel_sees_edits_to_a_cached_callee_and_its_globals(tmp_path):
    (tmp_path / "main.py").write_text(MAIN)
    for scale, operator, expected in [(2, "*", 36), (2, "+", 25), (4, "+", 49)]:
        (tmp_path / "units.py").write_text(UNITS.format(scale=scale, operator=operator))
        assert int(subprocess.check_output([sys.executable, "-B", "main.py"], cwd=tmp_path)) == expected


def flip(position):
    return lambda data: data[:position] + bytes([data[position] ^ 1]) + data[position:][1:]


DAMAGE = {
    "empty": lambda data: b"",
    "cut": lambda data: data[: len(data) // 2],
    "longer": lambda data: data + b"\0",
    "format": flip(13),
    "checksum": flip(20),
    "code": flip(4200),
    "end": flip(-1),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_entry_is_replaced(folder, damage):
    is_hit()
    (entry,) = folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert [is_hit(), is_hit()] == [False, True]


def test_an_entry_cannot_pass_for_another(folder):
    is_hit(2)
    (entry,) = folder.iterdir()
    is_hit(3)
    (other,) = set(folder.iterdir()) - {entry}
    other.replace(entry)
    assert not is_hit(2)


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo, lambda path: os.symlink("nowhere", path)])
def test_something_else_in_an_entrys_place_means_compiling(folder, make):
    is_hit()
    (entry,) = folder.iterdir()
    entry.unlink()
    make(entry)
    assert not is_hit()
    assert list(folder.iterdir()) == [entry]


@pytest.mark.filterwarnings("error")
def test_a_directory_that_cannot_be_made_means_compiling(folder):
    folder.parent.write_text("a file")
    assert [is_hit(), is_hit()] == [False, False]


def test_only_private_files_are_trusted(folder):
    is_hit()
    (entry,) = folder.iterdir()
    assert (folder.stat().st_mode & 0o777, entry.stat().st_mode & 0o777) == (0o700, 0o600)
    entry.chmod(0o660)
    assert [is_hit(), is_hit()] == [False, True]
    folder.chmod(0o777)
    with pytest.warns(kb.KernelWarning, match="other users can write to it.*chmod 700"):
        assert not is_hit() and not is_hit(5)
    assert list(folder.iterdir()) == [entry]


def test_the_least_recently_used_entries_make_room(folder, monkeypatch):
    is_hit(2)
    limit = 5 * next(folder.iterdir()).stat().st_size
    monkeypatch.setenv("KERNBOX_CACHE_SIZE", str(limit))
    for factor in range(3, 15):
        # File times are coarse.
        for entry in folder.iterdir():
            os.utime(entry, (entry.stat().st_mtime - 10,) * 2)
        assert is_hit(2) and not is_hit(factor)
        assert sum(entry.stat().st_size for entry in folder.iterdir()) <= limit
    assert is_hit(14) and not is_hit(3)


def test_a_bad_size_is_named(monkeypatch, capsys):
    monkeypatch.setenv("KERNBOX_CACHE_SIZE", "lots")
    with pytest.warns(kb.KernelWarning, match="KERNBOX_CACHE_SIZE.*'lots'"):
        assert not is_hit()
    assert main(["cache", "info"]) == 1
    assert "KERNBOX_CACHE_SIZE" in capsys.readouterr().err


def test_writers_may_race(folder):
    with ThreadPoolExecutor(4) as writers:
        list(writers.map(is_hit, [2, 3] * 8))
    assert len(list(folder.iterdir())) == 2


def test_the_command_shows_and_clears_entries_and_nothing_else(folder, capsys):
    def command(action):
        assert main(["cache", action]) == 0
        return " ".join(capsys.readouterr().out.split())

    assert command("info") == f"directory: {folder} entries: 0 size: 0.0 KiB of 128.0 MiB"
    assert command("clear").startswith("removed 0 entries") and not folder.exists()
    is_hit(2), is_hit(3)
    (folder / "notes.txt").write_text("mine")
    assert "entries: 2" in command("info")
    assert command("clear").startswith("removed 2 entries")
    assert [entry.name for entry in folder.iterdir()] == ["notes.txt"]
    assert not is_hit(2)


def test_the_default_directory_is_the_users_own(monkeypatch, tmp_path):
    monkeypatch.delenv("KERNBOX_CACHE_DIR")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", "relative")
    is_hit()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "chosen"))
    is_hit()
    assert len(list(tmp_path.glob("**/kernbox/*"))) == 2 and (tmp_path / "chosen" / "kernbox").is_dir()
