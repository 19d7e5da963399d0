"""Finds the Pythons, compilers and emulators of the matrix. What is not installed comes from conda-forge or Debian.

All goes into the matrix's own folder, and nothing into the system.
"""

import os
import shutil
import subprocess
from pathlib import Path

import conda_forge
from conda_forge import Missing
from release import TARGET, output

FOLDER = TARGET / "matrix"
ARM = "aarch64-unknown-linux-gnu"


def _from_conda_forge(name: str, *packages: str) -> Path:
    return conda_forge.programs(FOLDER / "conda" / name, *packages)


def _from_debian(name: str, *packages: str) -> Path:
    """A root folder in which they are unpacked, with all that they depend on."""
    root, state = FOLDER / "debian" / name, FOLDER / "debian" / "apt"
    if root.exists():
        return root
    if not shutil.which("apt-get"):
        raise Missing(f"this needs Debian's {' and '.join(packages)}")
    for folder in ("lists", "archives"):
        (state / folder / "partial").mkdir(parents=True, exist_ok=True)
    (state / "status").touch()
    settings = [f"Dir::State::Lists={state}/lists", f"Dir::State::status={state}/status", f"Dir::Cache={state}"]
    apt = ["apt-get", "-qq", *(f"-o={setting}" for setting in (*settings, "APT::Architectures::=arm64"))]
    output(*apt, "update")
    output(*apt, "install", "--download-only", "--no-install-recommends", *packages)
    unpacked = state / "unpacked"
    for package in (state / "archives").glob("*.deb"):
        output("dpkg", "--extract", package, unpacked)
        package.unlink()
    return unpacked.rename(root)


def _works(*command: str | Path) -> bool:
    return shutil.which(command[0]) is not None and subprocess.run(command, capture_output=True).returncode == 0


def program(name: str) -> str:
    return shutil.which(name) or str(_from_conda_forge(name, name) / name)


def python(version: str) -> str:
    name, number = f"python{version}", version.removesuffix("t")
    is_free_threaded = version != number
    # A version manager has a stand-in on the path for each version, also for those that are switched off.
    check = f"import sysconfig; assert bool(sysconfig.get_config_var('Py_GIL_DISABLED')) == {is_free_threaded}"
    if _works(name, "-c", check):
        return output(name, "-c", "import sys; print(sys._base_executable)").strip()
    abi = f"python_abi={number}=*_cp{version.replace('.', '')}"
    return str(_from_conda_forge(name, f"python={number}", abi) / "python")


def rust_for(target: str) -> dict[str, str]:
    """The variables with which cargo has the standard library of a target."""
    if Path(output(os.environ.get("RUSTC", "rustc"), "--print=target-libdir", "--target", target).strip()).exists():
        return {}
    if target == ARM:
        # conda-forge's is older than Wasmtime needs.
        root = _from_debian("rust", "rustc-web", "libstd-rust-web-dev:arm64")
        compiler = root / "rustc"
        libraries = ":".join(
            str(path.parent) for name in ("libLLVM", "librustc_driver") for path in root.glob(f"usr/lib/**/{name}*.so*")
        )
        # Debian's C library is left where it is, since it may not match this system's loader.
        for path in root.glob("usr/lib/*/lib[cm].so*"):
            path.unlink()
        compiler.write_text(f'#!/bin/sh\nLD_LIBRARY_PATH="{libraries}" exec "{root}/usr/bin/rustc" "$@"\n')
        compiler.chmod(0o755)
        return {"RUSTC": str(compiler)}
    libraries = ("rust-std-aarch64-apple-darwin", "rust-std-x86_64-pc-windows-msvc")
    return {"RUSTC": str(_from_conda_forge("rust", "rust>=1.95", *libraries) / "rustc")}


def emulator(machine: str) -> str:
    name = f"qemu-{machine}-static"
    return shutil.which(name) or str(_from_debian("qemu", "qemu-user-static") / "usr/bin" / name)


def arm_python() -> tuple[list[str], str]:
    """The command that runs it, and its version."""
    root = _from_debian("arm", "python3:arm64", "libstdc++6:arm64")
    if not (root / "lib").exists():
        (root / "lib").symlink_to("usr/lib")
    command = [emulator("aarch64"), "-cpu", "neoverse-n1", "-L", str(root), str(root / "usr/bin/python3")]
    return command, output(*command, "-c", "import sys; print('%d.%d' % sys.version_info[:2])").strip()
