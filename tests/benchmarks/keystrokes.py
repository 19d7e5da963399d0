"""Times the playground from a keystroke to the frame that shows its compilation, for each kernel of the gallery.

python tests/benchmarks/keystrokes.py [static|server] [chromium|firefox]
"""

import statistics
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

sys.path[:0] = [str(Path(__file__).parents[1] / folder) for folder in (".", "playground")]

from playground_support import Visitor, playground, static_site  # noqa: E402

from support.browser import launch_chromium, launch_firefox  # noqa: E402

KEYSTROKES = 9
TITLES = ["Mandelbrot", "Ufunc", "Gufunc", "Stencil", "Array expressions", "Gradient", "Bytes", "Type error"]
WATCH = """() => {
  window.latency = new Promise((resolve) => {
    let start;
    addEventListener("keydown", (event) => (start = event.timeStamp), { once: true, capture: true });
    const status = document.querySelector(".status");
    const observer = new MutationObserver(() => {
      if (!start || status.dataset.state === "compiling") return;
      observer.disconnect();
      requestAnimationFrame(() => resolve(performance.now() - start));
    });
    observer.observe(status, { attributeFilter: ["data-state"] });
  });
}"""


def time_keystroke(page):
    page.evaluate(WATCH)
    page.keyboard.press("#")
    return page.evaluate("window.latency")


def main(folder, site="static", browser="chromium"):
    launch = {"chromium": launch_chromium, "firefox": launch_firefox}[browser]
    with static_site(folder) if site == "static" else playground() as url, sync_playwright() as playwright:
        visitor = Visitor(launch(playwright).new_page()).open(url)
        for tab in ("Types", "IR", "WAT" if site == "static" else "Assembly"):
            for title in TITLES:
                visitor.choose_example(title)
                visitor.wait_for_compilation("failed" if title == "Type error" else "compiled")
                visitor.wait_for_run()
                visitor.show(tab)
                visitor.editor.focus()
                visitor.page.keyboard.press("ControlOrMeta+End")
                times = [time_keystroke(visitor.page) for _ in range(KEYSTROKES)]
                print(f"{tab:9}{title:18} median {statistics.median(times):4.0f} ms, worst {max(times):4.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), *sys.argv[1:])
