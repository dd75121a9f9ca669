from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

from tests.runs import BIN, copy_of_project, run


@pytest.fixture(scope="session")
def example(tmp_path_factory):
    """A copy of the project after `make run`, which finds this installation in place."""
    folder = copy_of_project(tmp_path_factory.mktemp("example") / "phylowf")
    (folder / ".venv").mkdir()
    (folder / ".venv/bin").symlink_to(BIN)
    (folder / ".venv/installed").touch()
    (folder / "output.txt").write_text(run(folder, "make", "run", "CORES=2"))
    return folder


@pytest.fixture(scope="session")
def opened(installed):
    """Open a report in Chromium. It must fit the window, and cause no error and no request."""
    # The browser itself must reach no host either.
    arguments = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]

    @contextmanager
    def open_page(path, width, has_scripts=True, is_unfolded=True):
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(
                executable_path=installed("chromium"), args=arguments
            )
            page = browser.new_page(
                viewport={"width": width, "height": 900},
                offline=True,
                java_script_enabled=has_scripts,
            )
            faults, requests = [], []
            page.on("console", lambda message: faults.append(message.text))
            page.on("pageerror", faults.append)
            page.on("request", lambda request: requests.append(request.url))
            page.goto(path.as_uri())
            if is_unfolded:
                page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
            yield page
            assert faults == []
            assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]

    return open_page
