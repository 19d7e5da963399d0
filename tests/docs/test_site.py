"""The site builds without a warning, holds all that its pages refer to, and can be searched wherever it is put."""

import functools
import re
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from manual import ROOT, run_python
from playwright.sync_api import expect, sync_playwright

from support.browser import launch_chromium


def check_references(site):
    pages = {path.name: path.read_text("utf-8") for path in site.glob("*.html")}
    for name, text in pages.items():
        for tag, address in re.findall(r'<(\w+)\b[^<>]*? (?:href|src)="([^"]*)"', text):
            if tag == "a" and address.startswith("https://"):
                continue
            file, _, anchor = re.sub(r"\?[^#]*", "", address).partition("#")
            # tests/playground follows these.
            if file == "playground/index.html":
                continue
            assert not file.startswith("/") and (site / (file or name)).is_file(), f"{name} refers to {address}"
            assert not anchor or f'id="{anchor}"' in pages[file or name], f"{name} refers to {address}"
    assert "Keep the machine code on disk" in pages["api.html"]


def check_search(browser, home):
    page, faults = browser.new_page(), []
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: faults.append(error.message))
    page.route(lambda url: not url.startswith(home), lambda route: (faults.append(route.request.url), route.abort()))
    page.goto(f"{home}index.html")
    page.get_by_role("textbox", name="Search").fill("index-type")
    page.keyboard.press("Enter")
    page.locator("ul.search a").first.click()
    expect(page).to_have_url(f"{home}errors.html#index-type", timeout=60_000)
    # From a file the browser refuses to fetch the excerpts under the results, which are listed all the same.
    assert not [fault for fault in faults if not (home.startswith("file:") and fault == "Failed to fetch")]


def test_the_site_is_whole_and_can_be_searched(tmp_path):
    """This is one test, so that no second process of pytest builds the site again."""
    site = tmp_path / "any" / "folder"
    run_python(ROOT / "tools/manual/build.py", site, folder=tmp_path)
    check_references(site)

    server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        with sync_playwright() as playwright:
            browser = launch_chromium(playwright)
            check_search(browser, f"http://127.0.0.1:{server.server_port}/any/folder/")
            check_search(browser, f"{site.as_uri()}/")
    finally:
        server.shutdown()
        server.server_close()
