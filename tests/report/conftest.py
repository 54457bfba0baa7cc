import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.report.town import run_two_nights

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="session")
def nights(tmp_path_factory):
    return run_two_nights(tmp_path_factory.mktemp("town"))


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        pytest.skip("Chromium is not installed: run scripts/install-chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[*QUIET, "--disable-sync"])


@pytest.fixture
def opened(browser):
    """Open a report from disk and offline. It may raise no error, and ask for nothing but itself."""

    @contextmanager
    def open_report(path, width=1400):
        troubles, address = [], Path(path).as_uri()
        with browser.new_context(offline=True, viewport={"width": width, "height": 900}) as context:
            page = context.new_page()
            page.on("pageerror", troubles.append)
            page.on("console", lambda message: troubles.append(message.text))
            page.on("dialog", troubles.append)
            page.on("request", lambda request: request.url.startswith((address, "data:")) or troubles.append(request))
            page.goto(address)
            yield page
        assert troubles == []

    return open_report
