"""The page is built before maturin runs, if Node allows. Stand-ins take the place of both, which are slow."""

import importlib.util
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def build(monkeypatch, tmp_path):
    spec = importlib.util.spec_from_file_location("kernbox_build", ROOT / "tools/packaging/kernbox_build.py")
    backend = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(backend)
    log = tmp_path / "log"
    log.touch()
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(backend.maturin, "build_wheel", lambda *_: log.read_text().split())

    def build_with(**programs):
        for name, script in programs.items():
            (tmp_path / name).write_text(f"#!/bin/sh\nlog='{log}'\n{script}\n")
            (tmp_path / name).chmod(0o755)
        return backend.build_wheel(str(tmp_path))

    return build_with


def test_with_node_the_page_is_built_first(build):
    assert build(node="echo v20.19.0", npm='echo "$1" >> "$log"') == ["ci", "run"]


@pytest.mark.parametrize("programs", [{}, {"node": "echo v22.0.0"}, {"node": "echo v18.20.4", "npm": "exit 1"}])
def test_without_a_usable_node_the_rest_is_built(build, programs, capsys):
    assert build(**programs) == []
    assert "needs Node 20.19" in capsys.readouterr().err


def test_a_page_that_fails_to_build_fails_the_wheel(build):
    with pytest.raises(subprocess.CalledProcessError, match="npm"):
        build(node="echo v22.12.0", npm="exit 1")
