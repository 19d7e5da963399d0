"""Runs an exported module in Node."""

import json
import subprocess

import numpy as np

import kernbox as kb
from kernbox import export

PRELUDE = """
import { readFile } from "node:fs/promises";
import { load } from "./kernbox.mjs";
const bytes = await readFile("kernel.wasm");
const floats = (...values) => new Float64Array(values);
const plain = (_, value) => (typeof value === "bigint" ? `${value}n` : ArrayBuffer.isView(value) ? [...value] : value);
const failure = async (action) => { try { await action(); } catch (e) { return [e.name, e.message, e.line ?? null]; } };
const answer = (value) => console.log(JSON.stringify(value, plain));
"""

# Spells a result as a Python expression.
SPELLING = """
let printed = "";
const f = await load(bytes, { print: (text) => { printed += text; } });
const all = (values) => [...values].map((value) => `${spelled(value)},`).join("");
function spelled(value) {
  if (value === null) return "None";
  if (typeof value === "number") return `float("${Object.is(value, -0) ? "-0" : value}")`;
  if (typeof value === "string") return `"".join(map(chr, [${[...value].map((one) => one.codePointAt(0))}]))`;
  if (typeof value !== "object") return typeof value === "bigint" ? `${value}` : value ? "True" : "False";
  if (value instanceof Map) return `dict([${all(value)}])`;
  if (value instanceof Set) return `set([${all(value)}])`;
  if (Array.isArray(value)) return `(${all(value)})`;
  if ("re" in value) return `complex(${all([value.re, value.im])})`;
  const hex = Buffer.from(value.data.buffer).toString("hex");
  return `np.frombuffer(bytes.fromhex("${hex}"), "${value.dtype}").reshape([${value.shape}])`;
}
"""


def run_in_node(folder, setup, expression):
    (folder / "main.mjs").write_text(f"{PRELUDE}{setup}\nanswer({expression});\n")
    return json.loads(subprocess.run(["node", "main.mjs"], cwd=folder, check=True, stdout=subprocess.PIPE).stdout)


def export_of(source, *arguments):
    """A signature has NumPy's numbers, so these are made Python's, as a sandbox gets them."""
    names = [f"a{place}" for place in range(len(arguments))]
    source += f"\ndef entry({', '.join(names)}):\n    return f({', '.join(f'{name}.item()' for name in names)})\n"
    kernel = kb.Sandbox(timeout=60, compile_timeout=600).compile(source, portable=True).entry
    return kernel.build(tuple(map(kb.typeof, arguments)))


def results_in_node(folder, source, calls):
    """What `f` gives for each tuple of integers, with tuples for lists, and all that it prints."""
    (folder / "kernel.wasm").write_bytes(export_of(source, *calls[0]).wasm())
    (folder / export.LOADER_NAME).write_text(export.loader(), encoding="utf-8")
    results, printed = run_in_node(folder, SPELLING, f"[all({json.dumps(calls)}.map((call) => f(...call))), printed]")
    return eval(f"[{results}]", {"np": np}), printed


def results_in_sandbox(source, calls, portable=False):
    kernel = kb.Sandbox(timeout=60, compile_timeout=600, output=10**8).compile(source, portable=portable).f
    reports = [kernel.run(*call) for call in calls]
    for report in reports:
        if report.error:
            raise report.error
    return [report.value for report in reports], "".join(report.output for report in reports)


def assert_alike(found, expected, bound=0.0):
    """Floats may differ by the bound times the largest in their array."""
    if isinstance(expected, dict):
        assert isinstance(found, dict)
        assert_alike(list(found.items()), list(expected.items()), bound)
    elif isinstance(expected, list | tuple):
        for one, other in zip(found, expected, strict=True):
            assert_alike(one, other, bound)
    elif isinstance(expected, np.ndarray | float | complex) and np.asarray(expected).dtype.kind in "fc":
        largest = np.max(np.abs(expected), initial=0, where=np.isfinite(expected))
        np.testing.assert_allclose(found, expected, rtol=0, atol=bound * largest, strict=True)
    elif isinstance(expected, np.ndarray):
        np.testing.assert_array_equal(found, expected, strict=True)
    else:
        assert found == expected


def check_portable(folder, source, calls, bound=0.0):
    """Node gives just what the portable module gives in a sandbox, and within the bound what the usual one gives."""
    results, printed = results_in_node(folder, source, calls)
    for portable in (False, True):
        expected, output = results_in_sandbox(source, calls, portable)
        assert printed.split("\n") == output.split("\n")
        assert_alike(results, expected, 0.0 if portable else bound)
    return results
