"""Takes the picture of the playground that the README and the manual show: `python tools/picture_playground.py`."""

import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[1]
sys.path += [str(ROOT / "tests"), str(ROOT / "tests/playground")]

from playground_support import Visitor, playground  # noqa: E402

from support.browser import launch_chromium  # noqa: E402

with playground() as url, sync_playwright() as playwright:
    screen = {"viewport": {"width": 1360, "height": 760}, "device_scale_factor": 1.25, "color_scheme": "dark"}
    visitor = Visitor(launch_chromium(playwright).new_page(**screen)).open(url)
    visitor.show("IR")
    visitor.line(11).click(position={"x": 520, "y": 8})
    visitor.view.locator(".cm-line.lit").first.wait_for()
    visitor.editor.blur()
    visitor.page.mouse.move(0, 0)
    # The time to compile is that of one machine and one build.
    visitor.status.evaluate("status => status.textContent = status.textContent.replace(/ in .*/, '')")
    visitor.page.screenshot(path=ROOT / "docs/playground.png")
