"""The real runtime, in Chromium."""

import base64
import json
import shutil
import threading
from contextlib import contextmanager

import pytest
from filelock import FileLock

from glmbook.publish.running import pages
from glmbook.publish.running.runtime import write_runtime
from glmbook.publish.site import server

RUN = """async ([cells, files]) => {
    const { Interpreter } = await import("./python/interpreter.js");
    window.python ??= new Interpreter(new URL("../python/", location).href, "en");
    for (const [name, content] of files) python.files.set(name, await (await fetch(`data:;base64,${content}`)).blob());
    const outputs = [];
    await python.run(() => cells, ({ output }) => output && outputs.push(output));
    return JSON.stringify(outputs);
}"""


@pytest.fixture(scope="session")
def serving():
    """`with serving(folder) as address` serves a folder on loopback."""

    @contextmanager
    def serve(folder):
        with server(folder, 0) as running:
            threading.Thread(target=running.serve_forever, daemon=True).start()
            yield f"http://127.0.0.1:{running.server_port}/"
            running.shutdown()

    return serve


@pytest.fixture(scope="module")
def in_pyodide(browser, pyodide, serving, run_folder, tmp_path_factory):
    """in_pyodide(cells, files) gives the messages of the last cell, run by the page's own worker."""
    site = tmp_path_factory.mktemp("runtime")
    with FileLock(run_folder / "pyodide.lock"):
        write_runtime(site, pyodide)
    shutil.copytree(pages.HERE / "static", site / "static")
    (site / "static" / "index.html").write_text("<!DOCTYPE html>")
    with serving(site) as address, browser.new_page() as page:
        page.goto(f"{address}static/")

        def run(cells, files={}):  # noqa: B006
            encoded = [[name, base64.b64encode(content).decode()] for name, content in files.items()]
            return json.loads(page.evaluate(RUN, [cells, encoded]))

        yield run
