"""What Python in the page has installed, and in which pack each part travels."""

import re
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path
from zipfile import ZipFile

from glmbook.notebook.book import BOOK, PACKAGE
from glmbook.publish.running.release import Release
from lib.inputs.datasets import DATA

Files = Iterator[tuple[str, bytes]]  # a path below site-packages, and its content

FROM_PYODIDE = (
    *("numpy", "scipy", "openblas", "pandas", "python-dateutil", "pytz", "six"),
    *("matplotlib", "contourpy", "cycler", "fonttools", "kiwisolver", "packaging", "pillow", "pyparsing"),
)
# These run as pure Python, so they are taken as installed here, in the versions that the book is tested with.
FROM_HERE = (
    *("formulaic", "interface-meta", "narwhals", "typing-extensions", "wrapt", "cloudpickle", "tqdm"),
    *("babel", "jinja2", "latex2mathml", "markupsafe", "pyyaml", "chardet", "openpyxl", "et-xmlfile"),
)

# The page starts with "base" and "book". It fetches one of these when one of its modules is first imported.
ON_DEMAND = {
    "scipy": [
        f"scipy.{part}"
        for part in (
            "constants",
            "fft",
            "integrate",
            "interpolate",
            "ndimage",
            "optimize",
            "spatial",
            "stats",
        )
    ],
    "scipy-rest": [f"scipy.{part}" for part in ("cluster", "fftpack", "io", "odr", "signal")],
    "plots": ["matplotlib", "mpl_toolkits", "PIL", "contourpy", "cycler", "kiwisolver", "pyparsing"],
    "fonts": ["fontTools"],
    "encodings": ["chardet"],
    "excel": ["openpyxl", "et_xmlfile"],
    "word": ["docx", "lxml"],
}

_UNUSED = re.compile(
    r"(^|/)(tests?|__pycache__|sample_data|web_backend|include)/|^\.\./|\.(pyi|pyx|pxd|pxi|h|c|a|pth|tp)$"
    r"|^scipy/(misc|datasets)/|^babel/locale-data/(?!(root|da|da_DK|en|en_US)\.dat|LICENSE)"
    r"|\.dist-info/(RECORD|INSTALLER|REQUESTED|WHEEL|direct_url\.json|sboms/.*)$"
)
_COMPILED_FOR_HERE = (".so", ".pyd", ".dylib", ".dll")


def pack_of(path: str) -> str:
    """The pack of a library's file.

    >>> pack_of("scipy/stats/_entropy.py"), pack_of("scipy/special/__init__.py")
    ('scipy', 'base')
    """
    dotted = path.replace("/", ".")
    owners = (
        pack for pack, modules in ON_DEMAND.items() if dotted.startswith(tuple(f"{m}." for m in modules))
    )
    return next(owners, "base")


def chosen(release: Release) -> tuple[list[Path], list[str]]:
    """Pyodide's archives and the installed distributions to ship. Word files need lxml, which a folder may lack."""
    word = release.offers("lxml")
    archives = [release.package(name) for name in (*FROM_PYODIDE, *["lxml"] * word)]
    return archives, [*FROM_HERE, *["python-docx"] * word]


def library_files(archives: list[Path], distributions: list[str]) -> Files:
    """The files of all but the book's own packages, without what never runs. Their licences go along."""
    for path in archives:
        with ZipFile(path) as archive:
            for name in archive.namelist():
                if not name.endswith("/") and not _UNUSED.search(name):
                    yield name, archive.read(name)
    for name in distributions:
        for file in distribution(name).files or []:
            if file.suffix not in _COMPILED_FOR_HERE and not _UNUSED.search(file.as_posix()):
                yield file.as_posix(), file.read_binary()


def book_files() -> Files:
    """lib, the data and glmbook.notebook, laid out as in the wheel."""
    folders = {"lib": PACKAGE.parent / "lib", "lib/data": DATA, "glmbook/notebook": PACKAGE / "notebook"}
    for name, folder in folders.items():
        for path in sorted(folder.rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts:
                yield f"{name}/{path.relative_to(folder).as_posix()}", path.read_bytes()
    yield "glmbook/__init__.py", (PACKAGE / "__init__.py").read_bytes()
    for path in sorted(BOOK.glob("chapters/*.csv")):
        yield f"glmbook/book/chapters/{path.name}", path.read_bytes()
    installed = distribution("glmbook")
    for name in ("METADATA", "entry_points.txt"):
        yield f"glmbook-{installed.version}.dist-info/{name}", (installed.read_text(name) or "").encode()
