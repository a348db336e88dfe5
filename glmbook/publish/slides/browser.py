"""The browser that measures decks and prints their handouts."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from glmbook.notebook.book import BookError

if TYPE_CHECKING:
    from playwright.sync_api import Browser, Page


def require_playwright() -> None:
    """Say how to install Playwright if it is missing."""
    if find_spec("playwright") is None:
        raise BookError(
            "This command needs Playwright, from glmbook's pdf extra. "
            f"Install it with: {sys.executable} -m pip install playwright"
        )


@contextmanager
def chromium() -> Iterator["Browser"]:
    """The system's Chromium, or else Playwright's own."""
    require_playwright()
    from playwright.sync_api import Error, sync_playwright

    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        except Error as error:
            raise BookError(
                f"Chromium did not start ({error.message.splitlines()[0]}). "
                "Install it with `apt install chromium` or `playwright install chromium`."
            ) from error
        try:
            yield browser
        except Error as error:
            raise BookError(f"Chromium stopped: {error.message.splitlines()[0]}") from error
        browser.close()


def open_deck(page: "Page", deck: Path) -> None:
    """Open a deck from file:// and wait until its formulas are set and its slides laid out."""
    page.goto(deck.resolve().as_uri(), timeout=120_000)
    page.evaluate("window.deckReady")
