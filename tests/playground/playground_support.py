"""Starts the real command, and drives its page as a visitor would."""

import contextlib
import re
import subprocess
import sys

from playwright.sync_api import expect

# Generous, since it only bounds how long a failing test waits.
PATIENCE = 60_000
expect.set_options(timeout=PATIENCE)

KERNBOX = [sys.executable, "-m", "kernbox"]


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


class Visitor:
    def __init__(self, page):
        self.page = page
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
        self.page.keyboard.insert_text(source)
        for name, expression in expressions.items():
            self.argument(name).fill(expression)
        self.wait_for_compilation(state)

    def argument(self, name):
        return self.page.get_by_role("textbox", name=name, exact=True)

    def upload(self, name, path):
        with self.page.expect_file_chooser() as chooser:
            self.press(f"Upload a .npy file for {name}")
        chooser.value.set_files(path)

    def run(self, button="Run"):
        with self.page.expect_response(re.compile("/(run|export)$")):
            self.press(button)
        self.wait_for_run()

    def show(self, tab):
        self.page.get_by_role("tab", name=tab, exact=True).click()

    def line(self, number):
        return self.editor.locator(".cm-line").nth(number - 1)

    def card(self, name):
        return self.view.get_by_role("region", name=name, exact=True)

    def figure(self, name):
        return self.view.locator(".figures > div", has_text=name).locator("strong")
