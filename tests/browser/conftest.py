import pytest

from benchmarks import harness


@pytest.fixture(scope="package")
def browser():
    assert harness.CHROMIUM, "These tests need Chromium on PATH."
    with harness.chromium() as running:
        yield running


@pytest.fixture(scope="package")
def server(browser):
    with harness.serving() as running:
        yield running


@pytest.fixture
def real_server(server, downloaded):
    """The same server, once the benchmark sets are in its folder."""
    for name in ("scene", "reuters", "msrc", "birds"):
        downloaded(name)
    return server


@pytest.fixture
def open_page(browser):
    """Each call is a new visitor. None may meet a traceback, a warning or another host."""
    pages, requests = [], []

    def visit(url, wait=True):
        page = harness.new_visitor(browser)
        page.on("request", lambda request: requests.append(request.url))
        pages.append(page)
        page.goto(url)
        if wait:
            harness.settle(page)
        return page

    yield visit
    for page in (page for page in pages if not page.is_closed()):
        assert not page.get_by_test_id("stException").all_inner_texts()
        assert not page.get_by_text("deprecated").count()
        page.context.close()
    assert not [
        url for url in requests if not url.startswith(("http://127.0.0.1:", "data:", "blob:"))
    ]
