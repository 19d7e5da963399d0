"""Builds one function with Pythran and xsimd. A build takes seconds, so each is kept in the user's cache folder."""

import ast
import hashlib
import importlib.metadata
import importlib.util
import json
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

from .machine import processor

FLAGS = ("-O3", "-march=native", "-DUSE_XSIMD")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kernbox-benchmark"


def _type_name(value):
    if isinstance(value, np.ndarray):
        return f"{value.dtype}[{','.join(':' * value.ndim)}] order(C)".removesuffix(" order(C)" * (value.ndim == 1))
    return type(value).__name__


def _source(path, name, arguments):
    """A module of the function and those that it calls, without decorators."""
    functions = {node.name: node for node in ast.parse(path.read_text()).body if isinstance(node, ast.FunctionDef)}
    needed = [name]
    for caller in needed:
        calls = (node.func for node in ast.walk(functions[caller]) if isinstance(node, ast.Call))
        callees = {callee.id for callee in calls if isinstance(callee, ast.Name)}
        needed += sorted(callees & (functions.keys() - set(needed)))
        functions[caller].decorator_list = []
    export = f"#pythran export {name}({', '.join(map(_type_name, arguments))})"
    return "\n".join([export, "import math", "import numpy as np", *(ast.unparse(functions[n]) for n in needed[::-1])])


def _children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def build(path, name, arguments):
    """The compiled function and the seconds that its build took, or None if Pythran cannot compile it."""
    source = _source(path, name, arguments)
    key = repr((source, FLAGS, processor(), sys.version, np.__version__, importlib.metadata.version("pythran")))
    stem = CACHE / f"{name}_{hashlib.sha256(key.encode()).hexdigest()[:16]}"
    text, library, record = (stem.with_suffix(suffix) for suffix in (".py", ".so", ".json"))
    if not record.exists():
        # A failure is remembered, so it must be the kernel's and not the machine's.
        if not shutil.which(os.environ.get("CXX", "c++")):
            sys.exit("Pythran needs a C++ compiler. Install one, or leave Pythran out with --peers.")
        CACHE.mkdir(parents=True, exist_ok=True)
        text.write_text(source)
        start = _children_seconds()
        command = [sys.executable, "-m", "pythran.run", *FLAGS, text, "-o", library]
        # Python's own flags ask for debugging information, which only makes the build slower.
        finished = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"CXXFLAGS": "-g0"})
        if finished.returncode != 0:
            stem.with_suffix(".log").write_text(finished.stdout + finished.stderr)
        record.write_text(json.dumps({"built": finished.returncode == 0, "seconds": _children_seconds() - start}))
    outcome = json.loads(record.read_text())
    if not outcome["built"]:
        print(f"Pythran cannot compile {name}: see {stem}.log", file=sys.stderr)
        return None
    specification = importlib.util.spec_from_file_location(stem.name, library)
    return getattr(importlib.util.module_from_spec(specification), name), outcome["seconds"]
