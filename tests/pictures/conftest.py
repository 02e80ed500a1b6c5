import shutil

import pytest

from tests.pictures.browsing import RECORDER, Viewer
from wordvane.pictures import save


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("the page is tested in Chromium, and there is none on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def new_page(browser):
    """Opens offline pages, and fails the test if one raises, logs an error or asks for anything."""
    pages, faults = [], []

    def open_page(**options):
        defaults = {"viewport": {"width": 1100, "height": 640}, "reduced_motion": "reduce", "offline": True}
        page = browser.new_page(**defaults | options)
        page.set_default_timeout(20_000)
        page.add_init_script(RECORDER)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: request.url.endswith("/picture.html") or faults.append(request.url))
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


@pytest.fixture
def show(new_page, tmp_path):
    def show_picture(picture, **options):
        save(picture, tmp_path / "picture.html")
        page = new_page(**options)
        page.goto((tmp_path / "picture.html").as_uri())
        return Viewer(page)

    return show_picture
