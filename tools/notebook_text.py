"""Print a notebook as the text that `git diff` compares: each cell's source, metadata and plain outputs.

It uses the standard library alone, so that git does not depend on the virtual environment.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def cell_lines(cell: dict[str, Any]) -> Iterator[str]:
    """A heading, the source, and the outputs behind a bar."""
    metadata = json.dumps(cell["metadata"], ensure_ascii=False) if cell["metadata"] else ""
    yield f"%% {cell['cell_type']} {metadata}".rstrip()
    yield from "".join(cell["source"]).splitlines()
    for output in cell.get("outputs", []):
        text = output.get("text") or output.get("data", {}).get("text/plain") or output.get("evalue", "")
        yield from (f"| {line}" for line in "".join(text).splitlines())
    yield ""


def as_text(notebook: bytes) -> bytes:
    """The notebook's cells, or the file as it is if it is no notebook, as in the midst of a merge."""
    try:
        cells = json.loads(notebook)["cells"]
        return "\n".join(line for cell in cells for line in cell_lines(cell)).encode()
    except (ValueError, KeyError, TypeError):
        return notebook


if __name__ == "__main__":
    sys.stdout.buffer.write(as_text(Path(sys.argv[1]).read_bytes()))
