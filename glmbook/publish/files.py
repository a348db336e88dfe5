"""Fingerprints of source files, and writes that leave a file whole or as it was."""

import errno
import hashlib
import os
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from glmbook.notebook.files import drafted
from glmbook.notebook.files import write_atomically as write_atomically


def digest(*parts: str | bytes) -> str:
    """One hash of several texts, in which it matters where each ends.

    >>> digest("ab", "c") == digest("a", "bc")
    False
    """
    hashes = (hashlib.sha256(part.encode() if isinstance(part, str) else part).digest() for part in parts)
    return hashlib.sha256(b"".join(hashes)).hexdigest()


def folder_digest(folder: Path) -> str:
    """A hash of the names and contents of a folder's files. File times play no part."""
    files = sorted(path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return digest(*(digest(path.relative_to(folder).as_posix(), path.read_bytes()) for path in files))


def create_together(contents: Mapping[Path, str]) -> None:
    """Write all of some new files or none of them, and overwrite nothing."""
    with ExitStack() as drafts, ExitStack() as undo:
        ready = {path: drafts.enter_context(drafted(path, text)) for path, text in contents.items()}
        for path, draft in ready.items():
            if os.path.lexists(path):
                raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(path))
            undo.callback(path.unlink, missing_ok=True)
            draft.replace(path)
        undo.pop_all()


def cache_folder() -> Path:
    """Where results are kept between builds: $GLMBOOK_CACHE, or _build/cache in the working folder."""
    return Path(os.environ.get("GLMBOOK_CACHE", "_build/cache")).resolve()
