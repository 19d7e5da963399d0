"""The page and the special functions are built before maturin runs, if the tools allow. Stand-ins replace those."""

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
    monkeypatch.setattr(backend.special_functions.wasm32, "_CONDA_PREFIX", tmp_path / "conda")
    monkeypatch.setattr(backend.special_functions.wasm32, "OUTPUT", tmp_path)
    monkeypatch.setattr(backend.special_functions, "MODULE", tmp_path / "special.wasm")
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


def test_the_special_functions_need_rust_for_wasm32(build, tmp_path, capsys, monkeypatch):
    assert build(node="echo v22.12.0", npm=WORKING_NPM) == "ci run"
    assert "without building scipy.special for browsers: it needs Rust for wasm32" in capsys.readouterr().err
    with pytest.raises(SystemExit, match=r"scipy\.special for browsers cannot be built.*rustup target add"):
        build("build_sdist")
    monkeypatch.setattr("kernbox_build.write_notices", lambda: None)
    (folder := tmp_path / "wasm32/wasm32-unknown-unknown/special").mkdir(parents=True)
    build(rustc=f"echo '{tmp_path}'", cargo=f"echo built > '{folder}/special.wasm'")
    assert (tmp_path / "special.wasm").read_text() == "built\n"


def test_a_source_distribution_is_installed_without_node(build, tmp_path, monkeypatch):
    (tmp_path / "PKG-INFO").touch()
    monkeypatch.chdir(tmp_path)
    assert build(node="echo v22.12.0", npm=WORKING_NPM) == ""
