"""The page is built before maturin runs, if Node allows. Stand-ins take the place of both, which are slow."""

import importlib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def build(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(ROOT / "tools/packaging")
    backend = importlib.import_module("kernbox_build")
    log = tmp_path / "log"
    log.touch()
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("PATH", str(tmp_path))
    for name in "build_wheel", "build_sdist":
        monkeypatch.setattr(backend.maturin, name, lambda *_: " ".join(log.read_text().split()))

    def build_with(hook="build_wheel", **programs):
        for name, script in programs.items():
            (tmp_path / name).write_text(f"#!/bin/sh\nlog='{log}'\n{script}\n")
            (tmp_path / name).chmod(0o755)
        return getattr(backend, hook)(str(tmp_path))

    return build_with


WORKING_NPM = 'echo "$1" >> "$log"'
UNSUITABLE = [
    {},
    {"node": "echo v22.12.0"},
    {"node": "echo v18.20.4", "npm": WORKING_NPM},
    {"node": "echo v22.11.0", "npm": WORKING_NPM},
    {"node": "exit 1", "npm": WORKING_NPM},
    {"node": "echo v24.1.0", "npm": "exit 1"},
]


@pytest.mark.parametrize("version", ["v20.19.0", "v22.12.0", "v25.0.1"])
def test_with_node_the_page_is_built_first(build, version):
    assert build(node=f"echo {version}", npm=WORKING_NPM) == "ci run"


@pytest.mark.parametrize("programs", UNSUITABLE)
def test_without_a_usable_node_the_rest_is_built(build, programs, capsys):
    assert build(**programs) == ""
    assert "without building the playground's page" in capsys.readouterr().err


@pytest.mark.parametrize("programs", UNSUITABLE)
def test_a_source_distribution_is_never_made_without_the_page(build, programs):
    with pytest.raises(SystemExit, match="page cannot be built"):
        build("build_sdist", **programs)


def test_a_source_distribution_is_installed_without_node(build, tmp_path, monkeypatch):
    (tmp_path / "PKG-INFO").touch()
    monkeypatch.chdir(tmp_path)
    assert build(node="echo v22.12.0", npm=WORKING_NPM) == ""
