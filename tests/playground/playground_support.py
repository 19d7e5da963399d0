"""Starts the real command or a host of the static site, and drives the page as a visitor would."""

import contextlib
import functools
import http.server
import re
import subprocess
import sys
import threading

import pytest
from playwright.sync_api import expect

from support.web_engine import ROOT, web_engine

# Generous, since it only bounds how long a failing test waits.
PATIENCE = 60_000
expect.set_options(timeout=PATIENCE)

KERNBOX = [sys.executable, "-m", "kernbox"]
IN_BROWSER = "Run in this browser"
PASTE = """(editor, text) => editor.dispatchEvent(
  Object.assign(new Event("paste", { bubbles: true, cancelable: true }), { clipboardData: { getData: () => text } }),
)"""
NOTE_DOWNLOAD = """() => {
  const create = URL.createObjectURL;
  window.download = new Promise((done) => (URL.createObjectURL = (blob) => (done(blob), create(blob))));
}"""


def on(*settings):
    return pytest.mark.parametrize("setting", settings, indirect=True)


everywhere = on("chromium server", "chromium static", "firefox server", "firefox static")
on_both_sites = on("chromium server", "chromium static")
without_server = on("chromium static", "firefox static")


@contextlib.contextmanager
def playground(*options):
    command = [*KERNBOX, "playground", "--no-browser", "--port", "0", *map(str, options)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = re.search(r"http://\S+", process.stdout.readline())
            assert address, "the playground did not start; its message is on standard error"
            yield address[0]
        finally:
            process.terminate()


class FileHost(http.server.SimpleHTTPRequestHandler):
    """It sends no header that the page could need, not even the media type of WebAssembly."""

    extensions_map = {".wasm": "application/octet-stream"}

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def hosted(folder):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(FileHost, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


@contextlib.contextmanager
def static_site(folder):
    """The build fails if the page is too large."""
    tool, path = ROOT / "tools/manual/static_playground.py", "any/where/playground"
    subprocess.run([sys.executable, tool, web_engine(), folder / path], check=True)
    with hosted(folder) as address:
        yield f"{address}{path}/"


class Visitor:
    def __init__(self, page, has_server=True):
        self.page, self.has_server = page, has_server
        self.is_firefox = page.context.browser.browser_type.name == "firefox"
        self.run_buttons = ["Run", IN_BROWSER] if has_server else ["Run"]
        self.editor = page.get_by_role("textbox", name="Kernel source")
        self.source = page.get_by_role("region", name="Source", exact=True)
        self.view = page.get_by_role("tabpanel")
        self.status = page.locator(".status")

    def open(self, url):
        self.page.goto(url)
        self.wait_for_compilation()
        self.wait_for_run()
        return self

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def wait_for_compilation(self, state="compiled"):
        expect(self.status).to_have_attribute("data-state", state)

    def wait_for_run(self):
        expect(self.page.get_by_role("button", name="Cancel")).to_have_count(0)

    def choose_example(self, title):
        self.press("Examples")
        self.page.locator("#examples").get_by_text(title, exact=True).click()

    def write(self, source, state="compiled", **expressions):
        self.editor.focus()
        self.page.keyboard.press("ControlOrMeta+a")
        # Firefox's driver can insert text only by changing the page behind the editor's back.
        if self.is_firefox:
            self.editor.evaluate(PASTE, source)
        else:
            self.page.keyboard.insert_text(source)
        for name, expression in expressions.items():
            self.argument(name).fill(expression)
        self.wait_for_compilation(state)

    def argument(self, name):
        return self.page.get_by_role("textbox", name=name, exact=True)

    def upload(self, name, path):
        # Firefox does not tell its driver of the dialog.
        if self.is_firefox:
            row = self.page.locator(".argument", has=self.argument(name))
            return row.locator("input[type=file]").set_input_files(path)
        with self.page.expect_file_chooser() as chooser:
            self.press(f"Upload a .npy file for {name}")
        chooser.value.set_files(path)

    def export(self, name):
        """The bytes of the file that is saved."""
        self.press("Export")
        # Firefox does not tell its driver of downloads.
        if self.is_firefox:
            self.page.evaluate(NOTE_DOWNLOAD)
            self.page.get_by_text(name).click()
            return bytes(self.page.evaluate("async () => [...await (await download).bytes()]"))
        with self.page.expect_download() as download:
            self.page.get_by_text(name).click()
        assert download.value.suggested_filename == name
        return download.value.path().read_bytes()

    def run(self, button="Run"):
        self.press(button)
        self.wait_for_run()

    def expect_same_bits(self):
        """After a run with each button."""
        if self.has_server:
            expect(self.figure("Against the server")).to_have_text("Identical")

    def show(self, tab):
        self.page.get_by_role("tab", name=tab, exact=True).click()

    def line(self, number):
        return self.editor.locator(".cm-line").nth(number - 1)

    def card(self, name):
        return self.view.get_by_role("region", name=name, exact=True)

    def figure(self, name):
        return self.view.locator(".figures > div", has_text=name).locator("strong")
