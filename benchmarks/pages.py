"""How soon a page of the site can be read, in Chromium with its processor throttled as for a phone.

    python benchmarks/pages.py OLD_SITE _build/site

The sites are loaded in turn, so that a busy moment on the machine hits them all alike.
"""

import shutil
import threading
from argparse import ArgumentParser
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
from playwright.sync_api import Browser, sync_playwright

from glmbook.publish.site import server

PAGES = (
    "preface.html",
    "04_unit_deviance.html",
    "14_conjugate_distributions.html",
    "14_conjugate_distributions.html#equation-eq-marginal-by-normalizers",
)
PHONE = {"width": 375, "height": 740}
THROTTLE = 4

# A page is readable in the first frame after which every formula in the window is set and no font is missing.
# A task blocks it for as long as the task lasts beyond 50 ms, as in Lighthouse's total blocking time.
WATCH = """
window.blocked = 0;
new PerformanceObserver((tasks) => tasks.getEntries().forEach((task) => (blocked += task.duration - 50)))
    .observe({ type: "longtask" });
const inView = (element) => {
    const { top, bottom } = element.getBoundingClientRect();
    return bottom > 0 && top < innerHeight;
};
const isReadable = () => {
    const target = document.getElementById(location.hash.slice(1));
    const unset = [...document.querySelectorAll(".math")].filter((one) => !one.querySelector("mjx-container"));
    return (!location.hash || inView(target)) && document.fonts.status === "loaded"
        && !unset.some((one) => one.checkVisibility({ contentVisibilityAuto: true }) && inView(one));
};
addEventListener("DOMContentLoaded", async () => {
    await MathJax.startup.promise;
    do await new Promise((frame) => requestAnimationFrame(() => setTimeout(frame)));
    while (!isReadable());
    window.readable = performance.now();
    console.timeStamp("readable");
});
"""


def load(browser: Browser, url: str) -> dict[str, float]:
    """The seconds that one visit takes, with an empty cache."""
    page = browser.new_page(viewport=PHONE)
    devtools = page.context.new_cdp_session(page)
    processor: dict[str, float] = {}
    devtools.on(
        "Performance.metrics", lambda at: processor.update({m["name"]: m["value"] for m in at["metrics"]})
    )
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
    devtools.send("Emulation.setCPUThrottlingRate", {"rate": THROTTLE})
    page.add_init_script(WATCH)
    page.goto(url, wait_until="commit")
    page.wait_for_function(
        "window.readable && document.documentElement.dataset.ready", polling=250, timeout=0
    )
    readable, blocked, finished = page.evaluate("[readable, blocked, performance.now()]")
    page.close()
    return {
        "readable": readable / 1000,
        "readable, in processor time": processor["TaskDuration"],
        "blocked": blocked / 1000,
        "every formula set": finished / 1000,
    }


def measure(sites: list[Path], repeats: int) -> pd.DataFrame:
    """The median of each measure, by page and site."""
    with ExitStack() as stack:
        browser = stack.enter_context(sync_playwright()).chromium.launch(
            executable_path=shutil.which("chromium")
        )
        servers = {site: stack.enter_context(server(site, 0)) for site in sites}
        for running in servers.values():
            threading.Thread(target=running.serve_forever, daemon=True).start()
            stack.callback(running.shutdown)
            running.RequestHandlerClass.func.log_message = lambda *_: None
        rows = [
            {"page": page, "site": str(site)}
            | load(browser, f"http://127.0.0.1:{running.server_port}/en/chapters/{page}")
            for _ in range(repeats)
            for page in PAGES
            for site, running in servers.items()
        ]
    return pd.DataFrame(rows).groupby(["page", "site"], sort=False).median()


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("sites", nargs="+", type=Path, help="folders that `glmbook build` has written")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    print(measure(arguments.sites, arguments.repeats).round(2).to_string())
