import shutil

import pytest
from playwright.sync_api import sync_playwright

from ansible_collections.hami.gpu.plugins.plugin_utils.report.page import render_page


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "install the package chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report from a file. The page must load nothing else, and log no error."""
    contexts, surprises, path = [], [], tmp_path / "report.html"

    def open_page(report, **options):
        path.write_text(render_page(report))
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(120_000)
        page.on("request", lambda request: request.url == path.as_uri() or surprises.append(request.url))
        page.on("console", lambda message: surprises.append(message.text))
        page.on("pageerror", lambda error: surprises.append(error))
        page.goto(path.as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert surprises == []
