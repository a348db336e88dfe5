"""Bytecode for Pyodide. Without it, a reader's browser would spend most of its start on compiling."""

import subprocess
import tempfile
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

from glmbook.notebook.book import BookError
from glmbook.publish.running.release import Release, Unavailable

SCRIPT = Path(__file__).with_name("compile.mjs")


def node() -> Path:
    """The Node.js that Playwright's wheel carries, so that the build needs nothing but Python."""
    if not (playwright := find_spec("playwright")) or not playwright.origin:
        raise Unavailable("Playwright, whose Node.js compiles it, is not installed (pip install playwright)")
    return Path(playwright.origin).parent / "driver" / "node"


def compiled(files: Mapping[str, bytes], release: Release, shown_as: str) -> dict[str, bytes]:
    """The files with each NAME.py replaced by NAME.pyc. Tracebacks place them in the folder `shown_as`."""
    sources = [name for name in files if name.endswith(".py")]
    with tempfile.TemporaryDirectory(prefix="glmbook-") as folder:
        for name in sources:
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(files[name])
        command = [node(), SCRIPT, release.folder, folder, shown_as]
        result = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8")
        if result.returncode:
            raise BookError(
                f"Pyodide could not compile its packages:\n{result.stdout}{result.stderr[-1000:]}"
            )
        bytecode = {f"{name}c": Path(folder, f"{name}c").read_bytes() for name in sources}
    return {name: content for name, content in files.items() if not name.endswith(".py")} | bytecode
