"""Serves Pyodide, its NumPy and kernbox's wheel from this machine, and runs scripts there."""

import contextlib
import functools
import http.server
import json
import subprocess
import sys
import tempfile
import threading
import zipfile
from pathlib import Path

from support.browser import launch_chromium
from support.web_engine import ROOT, web_engine

FOLDER = ROOT / "tests/in_pyodide"
PLATFORM = ["--platform", "pyemscripten_2026_0_wasm32", "--python-version", "3.14", "--only-binary", ":all:"]

_SESSION = """async ([address, script]) => {
    const [{ loadPyodide }, { runSession }] = await Promise.all(
        ["pyodide/pyodide.mjs", "session.mjs"].map((name) => import(`${address}/${name}`)),
    );
    return runSession(loadPyodide, address, `${address}/pyodide/`, script);
}"""
_IN_WORKER = """([session, given]) => new Promise((resolve, reject) => {
    const fail = "(error) => postMessage({ error: error.stack })";
    const code = `onmessage = ({ data }) => (${session})(data).then(postMessage, ${fail})`;
    const worker = new Worker(URL.createObjectURL(new Blob([code], { type: "text/javascript" })), { type: "module" });
    worker.onmessage = ({ data }) => (data.error ? reject(new Error(data.error)) : resolve(data));
    worker.onerror = reject;
    worker.postMessage(given);
})"""


def _wheels():
    """Those of `requirements.txt`, which are fetched once."""
    cache, wanted = ROOT / "target/pyodide", (FOLDER / "requirements.txt").read_text().split()
    for name, version in (line.split("==") for line in wanted):
        if not list(cache.glob(f"{name}-{version}-*.whl")):
            download = ["download", "--quiet", "--no-deps", *PLATFORM, "--dest", cache, f"{name}=={version}"]
            subprocess.run([sys.executable, "-m", "pip", *download], check=True)
        yield name, next(cache.glob(f"{name}-{version}-*.whl"))


class _Handler(http.server.SimpleHTTPRequestHandler):
    extensions_map = {".mjs": "text/javascript", ".wasm": "application/wasm"}

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def served(files):
    """Gives the address. `files` has the path of each file that Python's folder there is to have, by its name."""
    runtime = FOLDER / "node_modules/pyodide"
    assert runtime.is_dir(), "this needs Pyodide: run `npm ci --prefix tests/in_pyodide`"
    with tempfile.TemporaryDirectory() as name:
        site, wheels = Path(name), dict(_wheels())
        for path in (runtime, FOLDER / "session.mjs", *wheels.values()):
            (site / path.name).symlink_to(path)
        subprocess.run([sys.executable, ROOT / "tools/packaging/pyodide_wheel.py", web_engine(), site], check=True)
        with zipfile.ZipFile(site / "files.zip", "w") as archive:
            for inner, path in files.items():
                archive.write(path, inner)
        index = {name: path.name for name, path in wheels.items()}
        index |= {"kernbox": next(site.glob("kernbox-*.whl")).name, "files": "files.zip"}
        (site / "index.json").write_text(json.dumps(index))
        (site / "index.html").write_text("<!doctype html><title>Pyodide</title>")
        with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(_Handler, directory=site)) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            try:
                yield f"http://127.0.0.1:{server.server_port}"
            finally:
                server.shutdown()


def in_node(address, script):
    """The JSON that the script's last line gives."""
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "result.json")
        subprocess.run(["node", FOLDER / "in_node.mjs", address, result], input=script, text=True, check=True)
        return json.loads(result.read_text())


def in_chromium(address, script, is_in_worker=True):
    """Likewise, in a worker or on a page's main thread."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page, given = launch_chromium(playwright).new_page(), [address, script]
        page.goto(address)
        return json.loads(
            page.evaluate(_IN_WORKER, [_SESSION, given]) if is_in_worker else page.evaluate(_SESSION, given)
        )
