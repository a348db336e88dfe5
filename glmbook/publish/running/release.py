"""The files of Pyodide's release, from its own site or from a folder, each checked against its SHA-256."""

import hashlib
import json
import os
from functools import cached_property
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.request import urlopen

from glmbook.notebook.book import BookError
from glmbook.publish.files import cache_folder, write_atomically

VERSION = "0.27.7"
ADDRESS = f"https://cdn.jsdelivr.net/pyodide/v{VERSION}/full/"
LOCK, STANDARD_LIBRARY, WASM = "pyodide-lock.json", "python_stdlib.zip", "pyodide.asm.wasm"
# The lock file vouches for the packages, and these hashes for the lock file and the interpreter.
CORE = {
    "pyodide.mjs": "04c052c815abb0bf2981fa38c2dfa58e3120ee5288c956df2b2a15e301782c5f",
    "pyodide.asm.js": "6b4c90de5b7172873f04f21884d0e9d2274e305fe32116558fe3e4fbe3618d51",
    WASM: "a50dd1843f805a0b7c45b61037ee0d7b26dfe85efe0e18ef95a34ad24e401f5f",
    STANDARD_LIBRARY: "16611534726e5d8ac2bd8f926410b2dcb8d6f49aa24913463533b457a2115c16",
    LOCK: "9c45b916001a750f4102fc287494f3eab215909c7535c626a20db80fd6333e2c",
}
PATIENCE_SECONDS = 30


class Unavailable(BookError):
    """Something that Python in the page needs cannot be had."""


class Release:
    """Pyodide's files in `folder`. With an `address`, those that it lacks are downloaded into it."""

    def __init__(self, folder: Path, address: str | None = None) -> None:
        self.folder, self.address = folder, address

    @classmethod
    def chosen(cls) -> "Release":
        """The folder that GLMBOOK_PYODIDE names, or else Pyodide's own release."""
        if named := os.environ.get("GLMBOOK_PYODIDE"):
            return cls(Path(named).resolve())
        return cls(cache_folder() / f"pyodide-{VERSION}", ADDRESS)

    @cached_property
    def packages(self) -> dict[str, Any]:
        """The lock file's entries by name."""
        return json.loads(self.core(LOCK).read_bytes())["packages"]

    def core(self, name: str) -> Path:
        """One of the files in `CORE`."""
        return self._checked(name, CORE[name])

    def package(self, name: str) -> Path:
        """A package's archive."""
        return self._checked(self.packages[name]["file_name"], self.packages[name]["sha256"])

    def offers(self, name: str) -> bool:
        """Whether the package is in the folder or can be asked for."""
        return bool(self.address) or (self.folder / self.packages[name]["file_name"]).exists()

    def _checked(self, name: str, sha256: str) -> Path:
        path = self.folder / name
        if path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == sha256:
            return path
        if not self.address:
            raise Unavailable(f"{path} {'has the wrong SHA-256' if path.is_file() else 'is missing'}")
        try:
            with urlopen(self.address + name, timeout=PATIENCE_SECONDS) as response:
                content = response.read()
        except (OSError, HTTPException) as error:
            raise Unavailable(f"{self.address}{name} cannot be downloaded: {error}") from None
        if hashlib.sha256(content).hexdigest() != sha256:
            raise Unavailable(f"{self.address}{name} has the wrong SHA-256")
        write_atomically(path, content)
        return path
