"""What the whole site needs to know of each page. It is kept on disk, since a rebuild writes only some pages."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from sphinx.application import Sphinx

from glmbook.publish.files import write_atomically


class Gathered(NamedTuple):
    """One kind of fact about the pages of a build."""

    name: str

    def keep(self, app: Sphinx, docname: str, facts: object) -> None:
        """Note a page's facts, as it is written."""
        write_atomically(self._file(app, docname), json.dumps(facts))

    def by_page(self, app: Sphinx) -> dict[str, Any]:
        """The facts of every page, once all are written."""
        files = {docname: self._file(app, docname) for docname in sorted(app.env.found_docs)}
        return {docname: json.loads(file.read_text(encoding="utf-8")) for docname, file in files.items()}

    def _file(self, app: Sphinx, docname: str) -> Path:
        return Path(app.doctreedir, self.name, f"{docname}.json")
