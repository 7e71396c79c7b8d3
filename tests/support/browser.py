"""Chromium, and pages that fail their test when the console shows an error."""

import re
import shutil

import pytest

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # Else each window starts renderers for an address bar that nobody sees.
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,PreloadTopChromeWebUI,"
    "InitialWebUI,WebUIReloadButton,SpareRendererForSitePerProcess,PaintHolding,Translate,MediaRouter,OptimizationHints",
]
REPORT_VIOLATIONS = """
document.addEventListener("securitypolicyviolation", (event) =>
  console.error(`CSP violation: ${event.violatedDirective} blocked ${event.blockedURI}`));
"""
# Chromium and htmx log every 4xx reply, but these four are how the portal refuses on purpose.
REFUSAL = re.compile(r"(responded with a status of|Response Status Error Code) (401|403|409|422)\b")
CONTEXTS = pytest.StashKey[list]()


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_teardown(item):
    """Pages close before any fixture ends, or they would go on asking for what a fixture has removed."""
    for context in item.stash.get(CONTEXTS, []):
        context.close()


def chromium_on_path():
    return shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=chromium_on_path(), args=FLAGS)
        yield chromium
        chromium.close()


@pytest.fixture
def console_errors():
    """What the test's pages have logged. A test that provokes an error asserts it, then clears the list."""
    errors = []
    yield errors
    assert not errors, "the browser's console shows errors"


@pytest.fixture
def new_page(browser, console_errors, request):
    """Opens a page with cookies of its own. Takes the options of Playwright's `new_context`."""
    contexts = request.node.stash[CONTEXTS] = []

    def record(message):
        if message.type == "error" and not REFUSAL.search(message.text):
            console_errors.append(f"{message.text} ({message.location['url']})")

    def open_page(**options):
        context = browser.new_context(**{"viewport": {"width": 1280, "height": 900}, **options})
        contexts.append(context)
        context.add_init_script(REPORT_VIOLATIONS)
        context.on("console", record)
        context.on("weberror", lambda failure: console_errors.append(str(failure.error)))
        return context.new_page()

    return open_page


@pytest.fixture
def page(new_page):
    return new_page()
