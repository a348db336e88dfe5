"""Put Python on the site: one folder that both editions share, with files named after their contents."""

import gzip
import io
import json
import shutil
from collections import defaultdict
from collections.abc import Callable, Mapping
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from zipfile import ZipFile, ZipInfo

from glmbook.publish.files import cache_folder, digest, write_atomically
from glmbook.publish.running import bytecode, contents
from glmbook.publish.running.release import CORE, LOCK, STANDARD_LIBRARY, VERSION, WASM, Release, Unavailable

FOLDER, MANIFEST = "python", "runtime.json"
SITE_PACKAGES = "/lib/python3.12/site-packages"
SCRIPTS = ("pyodide.mjs", "pyodide.asm.js")

Parts = dict[str, bytes]


def packed(files: Mapping[str, bytes]) -> bytes:
    """A line of JSON with each file's name and size, and then their contents, in gzip. worker.js unpacks it."""
    names = sorted(files)
    index = json.dumps([[name, len(files[name])] for name in names]).encode()
    return gzip.compress(b"".join([index, b"\n", *(files[name] for name in names)]), 6, mtime=0)


def _interpreter(release: Release) -> Parts:
    with ZipFile(release.core(STANDARD_LIBRARY)) as archive:
        files = {name: archive.read(name) for name in archive.namelist() if not name.endswith("/")}
    with ZipFile(result := io.BytesIO(), "w") as archive:
        for name, content in sorted(bytecode.compiled(files, release, "/lib/python312.zip").items()):
            archive.writestr(ZipInfo(name), content)
    wasm = release.core(WASM).read_bytes()
    lock = json.dumps({**json.loads(release.core(LOCK).read_bytes()), "packages": {}}).encode()
    return {"python.pack": packed({WASM: wasm, STANDARD_LIBRARY: result.getvalue(), LOCK: lock})}


def _libraries(release: Release, archives: list[Path], distributions: list[str]) -> Parts:
    packs: dict[str, Parts] = defaultdict(dict)
    files = dict(contents.library_files(archives, distributions))
    for name, content in bytecode.compiled(files, release, SITE_PACKAGES).items():
        packs[contents.pack_of(name)][name] = content
    return {f"{pack}.pack": packed(files) for pack, files in packs.items()}


def _book(release: Release, files: Parts) -> Parts:
    """With its sources, which students are meant to read."""
    result = dict(files)
    for name, content in bytecode.compiled(files, release, SITE_PACKAGES).items():
        if (path := PurePosixPath(name)).suffix == ".pyc":
            result[f"{path.parent}/__pycache__/{path.stem}.cpython-312.pyc"] = content
    return {"book.pack": packed(result)}


def _kept(name: str, inputs: list[str | bytes], make: Callable[[], Parts]) -> Parts:
    """What `make` gives, made again only when the inputs or the recipe have changed."""
    recipe = (__file__, contents.__file__, bytecode.__file__, bytecode.SCRIPT)
    key = digest(VERSION, *inputs, *(Path(file).read_bytes() for file in recipe)).encode()
    entry = cache_folder() / FOLDER / f"{name}.zip"
    if entry.exists():
        with ZipFile(entry) as archive:
            if archive.comment == key:
                return {part: archive.read(part) for part in archive.namelist()}
    parts = make()
    with ZipFile(stored := io.BytesIO(), "w") as archive:
        archive.comment = key
        for part, content in parts.items():
            archive.writestr(part, content)
    write_atomically(entry, stored.getvalue())
    return parts


def _parts(release: Release) -> Parts:
    bytecode.node()
    core = {name: release.core(name) for name in CORE}
    archives, distributions = contents.chosen(release)
    versions = [*(path.name for path in archives), *(f"{name} {version(name)}" for name in distributions)]
    book = dict(contents.book_files())
    return (
        {name: core[name].read_bytes() for name in SCRIPTS}
        | _kept("interpreter", [], lambda: _interpreter(release))
        | _kept("libraries", [*versions], lambda: _libraries(release, archives, distributions))
        | _kept("book", [*book, *book.values()], lambda: _book(release, book))
    )


def write_runtime(site: Path, release: Release) -> None:
    """Bring the site's folder of Python up to date. Raises `Unavailable` before it changes anything."""
    folder, files = site / FOLDER, {}
    for name, content in _parts(release).items():
        # Pyodide finds the second script beside the first.
        path = f"pyodide-{VERSION}/{name}" if name in SCRIPTS else f"{digest(content)[:12]}-{name}"
        files[name] = {"path": path, "size": len(content)}
        if not (folder / path).exists():
            write_atomically(folder / path, content)
    on_demand = {
        module: f"{pack}.pack"
        for pack, modules in contents.ON_DEMAND.items()
        for module in modules
        if f"{pack}.pack" in files
    }
    manifest = {"files": files, "onDemand": on_demand, "sitePackages": SITE_PACKAGES}
    write_atomically(folder / MANIFEST, json.dumps(manifest))
    for stale in set(folder.glob("*.pack")) - {folder / str(file["path"]) for file in files.values()}:
        stale.unlink()


def bring_python(site: Path) -> bool:
    """Whether the site now has Python. If not, one line says why and how to add it."""
    try:
        write_runtime(site, Release.chosen())
    except Unavailable as reason:
        if (site / FOLDER / MANIFEST).exists():
            shutil.rmtree(site / FOLDER)
        print(
            f"The book gets no Run buttons, since {reason}. To add them, build again with a network and without "
            f"GLMBOOK_PYODIDE, or let that variable name a folder with the release of Pyodide {VERSION}."
        )
        return False
    return True
