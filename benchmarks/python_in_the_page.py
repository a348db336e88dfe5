"""Time the first result of Python in the page beside an untuned Pyodide, alternating, in Chromium from loopback.

    python benchmarks/python_in_the_page.py [SITE] [ROUNDS]

The untuned one loads the same packages with Pyodide's own installer, and the rest from a ZIP file of sources. It
needs the release that the site was built from. Each load has a new browser, and so an empty cache.
"""

import io
import json
import re
import shutil
import statistics
import sys
import tempfile
import threading
import time
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import psutil
from playwright.sync_api import sync_playwright

from glmbook.publish.running import contents
from glmbook.publish.running.release import Release
from glmbook.publish.site import SITE, server

FIRST = """import lib
from glmbook.notebook import table
mice = lib.load("mice")
table(lib.glm("dead ~ dose", mice, "binomial", trials="fetuses"))"""
LATER = 'table(lib.glm("dead ~ dose + I(dose**2)", mice, "binomial", trials="fetuses"))'
FIGURE = """import matplotlib.pyplot as plt
plt.plot(mice["dose"], mice["dead"], "o")
plt.show()"""

UNTUNED_WORKER = f"""
import {{ loadPyodide }} from "./release/pyodide.mjs";
const sources = fetch("sources.zip").then((response) => response.arrayBuffer());
const pyodide = await loadPyodide({{ packages: ["numpy", "scipy", "pandas", "matplotlib"] }});
pyodide.unpackArchive(await sources, "zip", {{ extractDir: "/lib/python3.12/site-packages" }});
postMessage(pyodide.runPython({json.dumps(FIRST)}).toString());
"""
UNTUNED = """() => new Promise((done, fail) => Object.assign(new Worker("untuned.js", { type: "module" }), {
    onmessage: ({ data }) => done(data), onerror: ({ message }) => fail(message) }))"""
TUNED = """async (sources) => {
    const { Interpreter } = await import("./site/en/_static/python/interpreter.js");
    window.python ??= new Interpreter(`${location.origin}/site/python/`, "en");
    let shown;
    await python.run(() => sources.map((source, id) => ({ id, source })), ({ output }) => (shown = output ?? shown));
    return shown.bundle["text/plain"];
}"""


def lay_out(folder, site):
    release = Release.chosen()
    (folder / "site").symlink_to(site.resolve())
    (folder / "release").symlink_to(release.folder)
    (folder / "index.html").write_text("<!DOCTYPE html>")
    (folder / "untuned.js").write_text(UNTUNED_WORKER)
    with ZipFile(sources := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, content in [*contents.library_files([], list(contents.FROM_HERE)), *contents.book_files()]:
            archive.writestr(name, content)
    (folder / "sources.zip").write_bytes(sources.getvalue())


def processor_seconds():
    return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children(recursive=True))


def timed(page, script, argument=None):
    """Seconds on the clock, and seconds of the browser's processor time, which other programs disturb less."""
    clock, processor = time.perf_counter(), processor_seconds()
    assert re.search("Intercept|<Figure>", page.evaluate(script, argument))
    return time.perf_counter() - clock, processor_seconds() - processor


def main(site=SITE, rounds=3):
    times = {"untuned": [], "first result": [], "later cell": [], "first figure": [], "later figure": []}
    with (
        tempfile.TemporaryDirectory() as folder,
        server(Path(folder), 0) as running,
        sync_playwright() as tool,
    ):
        lay_out(Path(folder), Path(site))
        threading.Thread(target=running.serve_forever, daemon=True).start()
        for is_tuned in [False, True] * int(rounds):
            browser = tool.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page()
            page.goto(f"http://127.0.0.1:{running.server_port}/")
            if is_tuned:
                times["first result"].append(timed(page, TUNED, [FIRST]))
                times["later cell"].append(timed(page, TUNED, [FIRST, LATER]))
                times["first figure"].append(timed(page, TUNED, [FIRST, FIGURE]))
                times["later figure"].append(timed(page, TUNED, [FIRST, FIGURE]))
            else:
                times["untuned"].append(timed(page, UNTUNED))
            browser.close()
        running.shutdown()
    for name, pairs in times.items():
        clock, processor = zip(*pairs, strict=True)
        each = ", ".join(f"{seconds:.1f}" for seconds in clock)
        print(
            f"{name}: {statistics.median(clock):.2f} s ({each}); processor {statistics.median(processor):.2f} s"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
