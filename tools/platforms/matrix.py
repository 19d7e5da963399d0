"""Tests each Python, NumPy, platform and way of installing, from an x86-64 Linux, and prints a table of the results."""

import argparse
import functools
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Callable
from pathlib import Path

import release
import toolchains
from conda_forge import Missing
from kernbox_build import prepare
from release import PYTHONS, output
from toolchains import ARM, FOLDER

ROOT = Path.cwd()
OLDEST_NUMPY = "numpy==2.1.*"
# Those for which the oldest NumPy has wheels.
WITH_OLDEST_NUMPY = ("3.11", "3.12", "3.13")
FOR_QUICK_TESTS = ("cloudpickle", "httpx", "hypothesis", "ipython", "mpmath", "psutil", "pytest", "pytest-xdist")
NUMERIC_TESTS = [f"tests/{topic}" for topic in ("math", "linalg", "fft", "reductions", "sorting", "statistics")]
BITS = ROOT / "tests/platforms/bits.py"
# A choice of OpenBLAS's routines that suits this processor may stop NumPy on an emulated one.
EMULATED = ("env", "--unset=OPENBLAS_CORETYPE")

os.environ["UV_PYTHON_DOWNLOADS"] = "never"
os.environ.pop("PYTHONPATH", None)


def run(*command: str | Path, folder: Path = ROOT, **variables: str) -> None:
    subprocess.run(command, cwd=folder, env=os.environ | variables, check=True)


@functools.cache
def prepared() -> None:
    prepare(page=True, is_release=True)


@functools.cache
def wheel(python: str, is_quick: bool = False) -> Path:
    prepared()
    if is_quick:
        return release.build_wheel(python, FOLDER / "quick")
    built = release.build_small_wheel(python, FOLDER / "wheels")
    release.check_wheel(built)
    release.check_description(built)
    return built


def environment(folder: Path, version: str, *requirements: str, **variables: str) -> Path:
    """The Python of a new virtual environment."""
    run("uv", "venv", "--quiet", "--clear", "--python", toolchains.python(version), folder)
    run("uv", "pip", "install", "--quiet", "--python", folder, *requirements, **variables)
    return folder / "bin/python"


def pytest(*command: str | Path) -> str:
    """Its last line."""
    last = ""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as tests:
        for last in tests.stdout or ():
            print(last, end="", flush=True)
    if tests.returncode:
        raise AssertionError(last.strip())
    return last.strip()


def install_what_fits(python: Path, package: Path) -> list[str]:
    """Installs the tests' libraries without changing NumPy, and returns those that have no wheel to go with it."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    kept = output(python, "-c", "import numpy; print(f'numpy=={numpy.__version__}')").strip()
    wanted = [
        each for extra, listed in project["optional-dependencies"].items() if extra != "benchmark" for each in listed
    ]
    wanted = [each for each in wanted if not each.startswith("kernbox")]
    # Or else a library would bring along an old Numba, which states no limit on NumPy.
    constraints = python.parents[1] / "constraints.txt"
    constraints.write_text("\n".join([kept, *wanted]))
    install = ["uv", "pip", "install", "--quiet", "--python", str(python), "--only-binary=:all:", str(package)]
    install += ["--constraints", str(constraints)]
    fitting = [
        each for each in wanted if not subprocess.run([*install, "--dry-run", each], capture_output=True).returncode
    ]
    run(*install, *fitting)
    # The manual runs it on the stand-in for Numba, which needs no Numba to be installed.
    [resampy] = [each for each in wanted if each.startswith("resampy")]
    run(*install, "--no-deps", resampy)
    return [each for each in wanted if each not in (*fitting, resampy)]


def tested(version: str, numpy: str, is_quick: bool) -> str:
    folder = FOLDER / "environments" / f"{version}{'-oldest' * (numpy == OLDEST_NUMPY)}"
    python = environment(folder, version, f"{wheel(version, is_quick)}[service]", numpy, *FOR_QUICK_TESTS)
    lacking = [] if is_quick else install_what_fits(python, wheel(version))
    versions = output(python, "-c", "import numpy, sys; print(sys.version.split()[0], 'with NumPy', numpy.__version__)")
    tests = "@tests/platforms/quick.txt" if is_quick else "tests"
    activated = f"VIRTUAL_ENV={folder}", f"PATH={python.parent}{os.pathsep}{os.environ['PATH']}"
    result = pytest("env", *activated, python, "-m", "pytest", "--quiet", "--numprocesses=2", tests)
    return f"{versions.strip()}{''.join(f', no {name}' for name in lacking)}: {result}"


@functools.cache
def native_bits() -> tuple[Path, str]:
    python = environment(FOLDER / "environments/bits", PYTHONS[0], str(wheel(PYTHONS[0])), OLDEST_NUMPY)
    return python, output(python, BITS)


def same_bits(*python: str | Path) -> str:
    expected, actual = native_bits()[1].splitlines(), output(*python, BITS).splitlines()
    different = [line.rpartition(" ")[0] for line, other in zip(expected, actual, strict=True) if line != other]
    assert not different, f"other bits from {', '.join(different)}"
    return f"the same bits from {len(actual)} functions"


def without_fma(_: bool) -> str:
    return same_bits(*EMULATED, toolchains.emulator("x86_64"), "-cpu", "Nehalem", native_bits()[0])


def arm(is_quick: bool) -> str:
    python, version = toolchains.arm_python()
    packages, before = FOLDER / "environments/arm", dict(os.environ)
    prepared()
    try:
        os.environ.update(toolchains.rust_for(ARM), CARGO_TARGET_DIR=str(FOLDER / "arm"))
        built = release.build_wheel(version, FOLDER / "emulated", ARM, "--config", "tools/platforms/emulated.toml")
    finally:
        os.environ.clear()
        os.environ.update(before)
    shutil.rmtree(packages, ignore_errors=True)
    platform = ("--python-platform", "aarch64-manylinux_2_28", "--python-version", version)
    run("uv", "pip", "install", "--quiet", "--target", packages, *platform, built, "hypothesis", "mpmath", "pytest")
    python = [*EMULATED, f"PYTHONPATH={packages}", *python]
    tests = ["@tests/platforms/emulated.txt"] if is_quick else [*NUMERIC_TESTS, "@tests/platforms/emulated.txt"]
    return f"{same_bits(*python)}; {pytest(*python, '-m', 'pytest', '--quiet', *tests)}"


def compiles(target: str, zig_target: str, archiver: str, _: bool) -> str:
    """Zig compiles the little C there is. Nothing is linked, since that takes the system's own libraries."""
    variables = {
        "CARGO_TARGET_DIR": str(FOLDER / "checks"),
        "PYO3_CROSS_PYTHON_VERSION": PYTHONS[0],
        "PYO3_BUILD_EXTENSION_MODULE": "1",
        "TARGET_CC": f"maturin zig cc -- -target {zig_target}",
        "TARGET_AR": f"{sys.executable} -m ziglang {archiver}",
        "CARGO_PROFILE_DEV_DEBUG": "false",
    }
    run("cargo", "check", "--locked", "--target", target, **variables, **toolchains.rust_for(target))
    return f"compiles for {target}"


def works_when_installed(version: str, source: str, **variables: str) -> None:
    """Outside the checkout, and then run with no other program in reach."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # The service's workers run as another user.
        folder.chmod(0o755)
        python = environment(folder / "venv", version, f"kernbox[service] @ {source}", **variables)
        shutil.copytree(ROOT / "examples", folder / "examples")
        run(python, shutil.copy(ROOT / "tests/platforms/installed.py", folder), folder=folder, PATH=str(python.parent))


def from_wheels(_: bool) -> str:
    for version in PYTHONS[0], PYTHONS[-1]:
        works_when_installed(version, wheel(version).as_uri())
    sizes = (f"{version} ({wheel(version).stat().st_size / 1e6:.1f} MB)" for version in (PYTHONS[0], PYTHONS[-1]))
    return f"the example, the playground and the service run on {' and '.join(sizes)}"


def from_source(kind: str, _: bool) -> str:
    # Cargo goes by the times of files, so it would take what it built from one copy of the source for another's.
    variables = {"CARGO_TARGET_DIR": str(FOLDER / "sources"), "UV_NO_CACHE": "1"}
    for stamp in (FOLDER / "sources").glob("release/.fingerprint/kernbox-*"):
        shutil.rmtree(stamp)
    with tempfile.TemporaryDirectory() as hiding:
        if kind == "sdist":
            prepared()
            release.check_description(archive := release.build_sdist(FOLDER / "wheels"))
            for name in "node", "npm":
                Path(hiding, name).symlink_to(shutil.which("false") or "/bin/false")
        source = (
            archive.as_uri() if kind == "sdist" else f"git+{ROOT.as_uri()}@{output('git', 'rev-parse', 'HEAD').strip()}"
        )
        works_when_installed(PYTHONS[0], source, PATH=f"{hiding}{os.pathsep}{os.environ['PATH']}", **variables)
    return "the example, the playground and the service run"


def licences(_: bool) -> str:
    run(toolchains.program("cargo-deny"), "--locked", "check", "licenses", "sources")
    return "cargo-deny passes"


def workflow(_: bool) -> str:
    run(toolchains.program("actionlint"), *ROOT.glob(".github/workflows/*.yml"))
    return "actionlint passes"


# Each is told whether to be quick, and says what it found.
CELLS: dict[str, Callable[[bool], str]] = {
    **{version: functools.partial(tested, version, "numpy") for version in PYTHONS},
    **{f"{version}-oldest": functools.partial(tested, version, OLDEST_NUMPY) for version in WITH_OLDEST_NUMPY},
    "no-fma": without_fma,
    "arm": arm,
    "macos": functools.partial(compiles, "aarch64-apple-darwin", "aarch64-macos", "ar"),
    "windows": functools.partial(compiles, "x86_64-pc-windows-msvc", "x86_64-windows-gnu", "lib"),
    "wheels": from_wheels,
    "sdist": functools.partial(from_source, "sdist"),
    "git": functools.partial(from_source, "git"),
    "licences": licences,
    "workflow": workflow,
}


def main() -> int:
    parser = argparse.ArgumentParser("scripts/matrix", description=__doc__)
    parser.add_argument("cells", nargs="*", metavar="CELL", help=f"default: all of {', '.join(CELLS)}")
    parser.add_argument("--quick", action="store_true", help="run only the tests that depend on the version")
    arguments, rows = parser.parse_args(), []
    if unknown := [name for name in arguments.cells if name not in CELLS]:
        parser.error(f"there is no cell {unknown[0]}")
    for name in arguments.cells or CELLS:
        print(f"== {name}", flush=True)
        try:
            rows.append((name, "passed", CELLS[name](arguments.quick)))
        except Missing as error:
            rows.append((name, "NOT RUN", str(error)))
        except (AssertionError, subprocess.CalledProcessError, SystemExit) as error:
            rows.append((name, "FAILED", str(error)))
    print(*(f"{name:12} {verdict:8} {details}" for name, verdict, details in rows), sep="\n")
    return any(verdict != "passed" for _, verdict, _ in rows)


if __name__ == "__main__":
    sys.exit(main())
