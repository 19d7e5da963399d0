import pytest
from playground_support import PATIENCE, Visitor, playground
from playwright.sync_api import sync_playwright

from support.browser import launch_chromium


@pytest.fixture(scope="module")
def url():
    with playground() as address:
        yield address


# Playwright keeps an event loop running on this thread, so it must end before another module's tests begin.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture
def new_visitor(browser):
    """Every page must keep to its own server, break no rule of its policy and throw nothing."""
    contexts, complaints = [], []

    def open_page(url, **options):
        context = browser.new_context(**{"viewport": {"width": 1440, "height": 900}, **options})
        contexts.append(context)
        context.set_default_timeout(PATIENCE)
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        page, home = context.new_page(), url.partition("#")[0]
        is_fault = lambda message: message.type == "error" and not message.text.startswith("Failed to load resource")
        page.on("pageerror", lambda error: complaints.append(error.stack))
        page.on("console", lambda message: is_fault(message) and complaints.append(message.text))
        page.on("request", lambda request: request.url.startswith(home) or complaints.append(request.url))
        return Visitor(page).open(url)

    yield open_page
    for context in contexts:
        context.close()
    assert not complaints, "\n".join(complaints)


@pytest.fixture
def visitor(new_visitor, url):
    return new_visitor(url)
