"""The browsers in which pages are tested."""

import os
import shutil

# Without these Chromium calls its maker's hosts at every start.
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def launch_chromium(playwright):
    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    assert path, "these tests need Chromium: install it, or give its path in CHROMIUM"
    return playwright.chromium.launch(executable_path=path, args=QUIET)


def launch_firefox(playwright):
    """An ordinary Firefox, through WebDriver BiDi."""
    path = os.environ.get("FIREFOX") or shutil.which("firefox-esr") or shutil.which("firefox")
    assert path, "these tests need Firefox: install it, or give its path in FIREFOX"
    return playwright.firefox.launch(channel="moz-firefox", executable_path=path)
