"""Runs cargo for wasm32, as in `python tools/packaging/wasm32.py build --release`.

The standard library for that target comes from rustup. Where rustup cannot fetch it, a whole Rust comes from
conda-forge, into the folder of cargo's output.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import conda_forge
from conda_forge import Missing

TARGET = "wasm32-unknown-unknown"
ROOT = Path(__file__).resolve().parents[2]
OUTPUT = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()

_CONDA_PREFIX = OUTPUT / "rust-for-wasm32"
# The oldest that conda-forge has for this target.
_CONDA_RUST = "1.96"


def _is_installed() -> bool:
    compiler = shutil.which(os.environ.get("RUSTC", "rustc"))
    if compiler is None:
        return False
    asked = subprocess.run([compiler, "--print=target-libdir", "--target", TARGET], capture_output=True, text=True)
    return asked.returncode == 0 and Path(asked.stdout.strip()).exists()


def _is_added_by_rustup() -> bool:
    if not shutil.which("rustup"):
        return False
    # Without a way to its server, rustup would go on trying for minutes.
    patience = {"RUSTUP_MAX_RETRIES": "0", "RUSTUP_DOWNLOAD_TIMEOUT": "15"}
    subprocess.run(["rustup", "target", "add", TARGET], capture_output=True, env=patience | os.environ)
    return _is_installed()


def is_at_hand() -> bool:
    """Whether cargo can build for the target without fetching a Rust."""
    return _is_installed() or conda_forge.has_programs(_CONDA_PREFIX)


def variables() -> dict[str, str]:
    """Those with which cargo can build for the target. Raises `Missing` if there are none."""
    if _is_installed() or (not conda_forge.has_programs(_CONDA_PREFIX) and _is_added_by_rustup()):
        return {}
    try:
        programs = conda_forge.programs(_CONDA_PREFIX, f"rust={_CONDA_RUST}", f"rust-std-{TARGET}={_CONDA_RUST}")
    except Missing as error:
        advice = f"run `rustup target add {TARGET}`, or install micromamba"
        raise Missing(
            f"this needs Rust for {TARGET}, and neither rustup nor conda gave it: {advice} ({error})"
        ) from None
    # Clippy must be of the same release as the compiler.
    return {"RUSTC": str(programs / "rustc"), "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}


def cargo(command: str, *arguments: str, **more_variables: str) -> Path:
    """Runs a command of cargo's in the repository's root, and gives the folder that has a folder for each profile."""
    # A folder of its own, since the build scripts of another Rust would displace those of the native build.
    folder = OUTPUT / "wasm32"
    options = ["--target", TARGET, "--target-dir", str(folder)]
    environment = os.environ | variables() | more_variables
    subprocess.run(["cargo", command, *options, *arguments], cwd=ROOT, env=environment, check=True)
    return folder / TARGET


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    try:
        cargo(*sys.argv[1:])
    except Missing as error:
        sys.exit(f"kernbox: {error}")
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)
