"""Writes that leave a file whole or as it was."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def drafted(path: Path, content: str | bytes) -> Iterator[Path]:
    """A temporary file that is safely on the disk of `path`. An error names `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        try:
            folder = stack.enter_context(TemporaryDirectory(prefix=".glmbook-", dir=path.parent))
            draft = Path(folder, "draft")
            with draft.open("wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from error
        yield draft


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace a file in one step."""
    with drafted(path, content) as draft:
        draft.replace(path)
