"""What all the tests share: the built books and the browsers.

The fixtures import what they need themselves, so that the tests of `lib` run without Playwright or Sphinx.
"""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

FIXTURE_BOOK = Path(__file__).parent / "publish" / "fixture_book"
# No updates, telemetry or other traffic of its own, and no name look-ups at all.
QUIET_FIREFOX = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "datareporting.policy.dataSubmissionEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
}


def pytest_itemcollected(item):
    if {"browser", "reader"} & set(getattr(item, "fixturenames", ())):
        item.add_marker("browser")


@pytest.fixture(scope="session")
def require():
    """require(program, package) gives the program's path, or skips and says what to install."""

    def find(program, package):
        if path := shutil.which(program):
            return path
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        return stop(f"{program} is missing: sudo apt-get install {package}")

    return find


@pytest.fixture(scope="session")
def browser(require):
    from playwright.sync_api import sync_playwright

    chromium = require("chromium", "chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def firefox(require, tmp_path_factory):
    """Debian's Firefox, which Playwright cannot drive, through Mozilla's own protocol."""
    program = require("firefox-esr", "firefox-esr")
    from marionette_driver.marionette import Marionette

    folder = str(tmp_path_factory.mktemp("firefox"))
    with pytest.MonkeyPatch.context() as patch:
        # Without this, a released Firefox ignores the driver's order not to fetch Mozilla's remote settings.
        patch.setenv("MOZ_REMOTE_SETTINGS_DEVTOOLS", "1")
        driver = Marionette(
            bin=program,
            app="fxdesktop",
            port=0,
            headless=True,
            prefs=QUIET_FIREFOX,
            workspace=folder,
            gecko_log=folder,
        )
    driver.start_session({"unhandledPromptBehavior": "ignore"})
    yield driver
    driver.quit(in_app=True)
    driver.cleanup()


@pytest.fixture(scope="session")
def pdf_pages(require):
    """pdf_pages(path) gives the text of each page of a PDF, with single spaces."""
    pdftotext = require("pdftotext", "poppler-utils")

    def read(pdf):
        text = subprocess.check_output([pdftotext, "-layout", pdf, "-"], encoding="utf-8")
        return [" ".join(page.split()) for page in text.split("\f")[:-1]]

    return read


@pytest.fixture(scope="session")
def run_folder(request, tmp_path_factory):
    """A temporary folder that all the workers of this run share."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if hasattr(request.config, "workerinput") else own


@pytest.fixture(scope="session")
def build_once(run_folder):
    """build_once(out, book) builds a site in the first worker that asks, while any other waits."""
    from filelock import FileLock

    from glmbook.publish.site import build

    def built(out, book):
        done = run_folder / f"{out.name}.done"
        with FileLock(done.with_suffix(".lock")):
            if not done.exists():
                build(out, book=book)
                done.touch()
        return out

    return built


@pytest.fixture(scope="session")
def site(build_once):
    """The real book in both editions, where `make book` puts it, so that neither repeats the other's work."""
    from glmbook.notebook.book import BOOK
    from glmbook.publish.site import SITE

    return build_once(BOOK / SITE, BOOK)


@pytest.fixture(scope="session")
def fixture_book():
    """The sources of a tiny book that uses every construct in docs/authoring.md."""
    return FIXTURE_BOOK


@pytest.fixture(scope="session")
def fixture_site(build_once, run_folder):
    """The tiny book in both editions."""
    return build_once(run_folder / "fixture_site", FIXTURE_BOOK)


@pytest.fixture(scope="session")
def pyodide(request):
    """Pyodide's release, from the folder that GLMBOOK_PYODIDE named when the tests began. Never from the network."""
    from glmbook.publish.running.release import LOCK, Release

    folder = request.config.pyodide_folder
    if not (folder / LOCK).exists():
        pytest.skip(f"Pyodide is missing from {folder}: python .ci/pyodide.py {folder}")
    return Release(folder)
