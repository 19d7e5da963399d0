"""The browser in which pages are tested."""

import os
import shutil

# Without these Chromium calls its maker's hosts at every start.
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def launch_chromium(playwright):
    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    assert path, "these tests need Chromium: install it, or give its path in CHROMIUM"
    return playwright.chromium.launch(executable_path=path, args=QUIET)
