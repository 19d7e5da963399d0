import contextlib
import functools

import pytest
from playground_support import PATIENCE, Visitor, playground, static_site
from playwright.sync_api import sync_playwright

from support.browser import launch_chromium, launch_firefox


@pytest.fixture
def setting(request):
    """A browser, and `server` or `static`. `playground_support.everywhere` gives a test all four."""
    return getattr(request, "param", "chromium server").split()


@pytest.fixture(scope="module")
def hosts(tmp_path_factory):
    with contextlib.ExitStack() as stack:
        start = {"server": playground, "static": lambda: static_site(tmp_path_factory.mktemp("site"))}
        yield functools.cache(lambda kind: stack.enter_context(start[kind]()))


@pytest.fixture
def url(hosts, setting):
    return hosts(setting[1])


# Playwright keeps an event loop running on this thread, so it must end before another module's tests begin.
@pytest.fixture(scope="module")
def browsers():
    with sync_playwright() as playwright:
        yield functools.cache(lambda name: {"chromium": launch_chromium, "firefox": launch_firefox}[name](playwright))


@pytest.fixture
def new_visitor(browsers, setting):
    """Every page must keep to its own folder, break no rule of its policy and throw nothing."""
    contexts, complaints = [], []

    def open_page(url, **options):
        context = browsers(setting[0]).new_context(**{"viewport": {"width": 1440, "height": 900}, **options})
        contexts.append(context)
        context.set_default_timeout(PATIENCE)
        if setting[0] == "chromium":
            context.grant_permissions(["clipboard-read", "clipboard-write"])
        page, home = context.new_page(), url.partition("#")[0].removesuffix("index.html")
        is_fault = lambda message: message.type == "error" and not message.text.startswith("Failed to load resource")
        page.on("pageerror", lambda error: complaints.append(error.stack))
        page.on("console", lambda message: is_fault(message) and complaints.append(message.text))
        page.on("request", lambda request: request.url.startswith((home, "blob:")) or complaints.append(request.url))
        return Visitor(page, has_server=setting[1] == "server").open(url)

    yield open_page
    for context in contexts:
        context.close()
    assert not complaints, "\n".join(complaints)


@pytest.fixture
def visitor(new_visitor, url):
    return new_visitor(url)
