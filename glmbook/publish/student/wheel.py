"""The wheel that student notebooks need, made without a network."""

import io
import tempfile
from importlib.metadata import distribution
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from hatchling.builders.wheel import WheelBuilder

from glmbook.notebook.book import BOOK, PACKAGE
from glmbook.publish.files import write_atomically

ADDED_BY_INSTALLERS = {"INSTALLER", "REQUESTED", "RECORD", "direct_url.json", "uv_cache.json"}


def wheel_name() -> str:
    """The wheel's file name."""
    return f"glmbook-{distribution('glmbook').version}-py3-none-any.whl"


def write_wheel(folder: Path) -> Path:
    """Build the checkout's wheel, or pack the installed one up again."""
    wheel = folder / wheel_name()
    write_atomically(wheel, _repacked() if PACKAGE in BOOK.parents else _built())
    return wheel


def _built() -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        (built,) = WheelBuilder(str(BOOK)).build(directory=scratch, versions=["standard"])
        return Path(built).read_bytes()


def _repacked() -> bytes:
    installed = distribution("glmbook")
    record = []
    with ZipFile(wheel := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        for file in installed.files or []:
            if file.hash and file.parts[0] != ".." and file.name not in ADDED_BY_INSTALLERS:
                archive.writestr(str(file), file.read_binary())
                record.append(f"{file},{file.hash.mode}={file.hash.value},{file.size}\n")
        name = f"glmbook-{installed.version}.dist-info/RECORD"
        archive.writestr(name, "".join([*record, f"{name},,\n"]))
    return wheel.getvalue()
