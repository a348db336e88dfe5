"""The built site in a browser: served from a sub-path or opened from disk, in Chromium or in Firefox."""

import json
import threading
import time

import pytest

from glmbook.publish.site import server

DESKTOP = {"width": 1440, "height": 900}
READY = "document.documentElement?.dataset.ready"
PATIENCE_SECONDS = 120


@pytest.fixture(scope="session")
def served(site):
    with server(site.parent, 0) as running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}/{site.name}/"
        running.shutdown()


@pytest.fixture(params=["served", "from disk"])
def root(request, served, site):
    return served if request.param == "served" else f"{site.as_uri()}/"


@pytest.fixture
def visit(browser, served, site):
    """visit(url) gives a loaded page. Afterwards it must have logged no error and asked nothing outside.

    The script `first` runs before the page's own.
    """
    pages, faults = [], []

    def watch(request):
        if not request.url.startswith((served, site.as_uri(), "data:", "blob:")):
            faults.append(f"outside request: {request.url}")

    def open_page(url, on_request=lambda request: None, first="", **settings):
        page = browser.new_page(**{"viewport": DESKTOP, **settings})
        pages.append(page)
        page.set_default_timeout(1000 * PATIENCE_SECONDS)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("request", watch)
        page.on("request", on_request)
        page.add_init_script(first)
        page.goto(url, wait_until="commit")
        page.wait_for_function(READY)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


class Reader:
    """What a reader does in either browser. Elements are named by CSS selectors."""

    def until(self, expression):
        """Wait for a JavaScript expression to be true, also across a change of page, and give its value."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (value := self.attempt(expression)):
            assert time.monotonic() < deadline, f"never true: {expression}"
            time.sleep(0.05)
        return value

    def arrives_at(self, part_of_url):
        self.until(f"location.href.includes({json.dumps(part_of_url)}) && {READY}")

    def texts(self, selector):
        """The text of each element that is shown."""
        return self.run(
            "css => [...document.querySelectorAll(css)].filter((e) => e.checkVisibility()).map((e) => e.innerText)",
            selector,
        )

    def top(self, selector):
        return self.run("css => document.querySelector(css).getBoundingClientRect().top", selector)


class InChromium(Reader):
    def __init__(self, visit):
        self.visit, self.page = visit, None

    def open(self, url):
        if self.page:
            self.page.goto("about:blank")
            self.page.goto(url)
        else:
            self.page = self.visit(url)
        self.until(READY)

    def run(self, function, argument=None):
        return self.page.evaluate(function, argument)

    def attempt(self, expression):
        return self.page.wait_for_function(expression).json_value()

    def click(self, selector):
        self.page.locator(selector).first.click()

    def hover(self, selector):
        self.page.locator(selector).first.hover()

    def enter(self, selector, text):
        self.page.locator(selector).first.fill(text)
        self.page.keyboard.press("Enter")

    def click_and_confirm(self, selector):
        self.page.once("dialog", lambda dialog: dialog.accept())
        self.click(selector)


class InFirefox(Reader):
    def __init__(self, driver):
        self.driver = driver
        driver.set_window_rect(**DESKTOP)

    def open(self, url):
        self.driver.navigate("about:blank")
        self.driver.navigate(url)
        self.until(READY)

    def run(self, function, argument=None):
        return self.driver.execute_script(f"return ({function})(arguments[0])", [argument], sandbox=None)

    def attempt(self, expression):
        from marionette_driver.errors import JavascriptException

        try:
            return self.run(f"() => {expression}")
        except JavascriptException as error:
            if "unloaded" not in str(error):
                raise

    def _find(self, selector):
        """The driver would scroll an element to the window's edge, where the bar may cover it."""
        self.run(
            """css => {
                const element = document.querySelector(css), { top, bottom } = element.getBoundingClientRect();
                const isAway = !element.closest("header") && (top < 60 || bottom > innerHeight);
                if (isAway) element.scrollIntoView({ block: "center" });
            }""",
            selector,
        )
        return self.driver.find_element("css selector", selector)

    def click(self, selector):
        self._find(selector).click()

    def hover(self, selector):
        mouse = self.driver.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(0, 0, origin=self._find(selector)).perform()

    def enter(self, selector, text):
        from marionette_driver.keys import Keys

        box = self._find(selector)
        box.clear()
        box.send_keys(text, Keys.ENTER)

    def click_and_confirm(self, selector):
        self.click(selector)
        self.driver.switch_to_alert().accept()


@pytest.fixture(params=["Chromium", "Firefox"])
def reader(request):
    """A reader with empty storage, once in each browser."""
    if request.param == "Chromium":
        yield InChromium(request.getfixturevalue("visit"))
    else:
        reader = InFirefox(request.getfixturevalue("firefox"))
        yield reader
        reader.run("() => localStorage.clear()")
