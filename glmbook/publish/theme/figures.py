"""Let a figure load only when the reader nears it, in room that is kept for it so that nothing moves."""

import re
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

IMAGE = re.compile(r'<img (?=[^>]*src="[./]*_images/([^"]+\.svg)")')
VIEW_BOX = re.compile(r'<svg [^>]*viewBox="0 0 ([\d.]+) ([\d.]+)"')
PIXELS_PER_POINT = 4 / 3


def defer_figures(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object) -> None:
    """Docutils has no way to write an image's size as attributes, from which a browser takes its shape."""
    sources = {name: Path(app.srcdir, source) for source, name in app.builder.images.items()}

    def deferred(image: re.Match[str]) -> str:
        if not (box := VIEW_BOX.search(sources[image[1]].read_text(encoding="utf-8"))):
            return image[0]
        width, height = (round(float(points) * PIXELS_PER_POINT) for points in box.groups())
        return f'<img loading="lazy" width="{width}" height="{height}" '

    if doctree is not None:
        context["body"] = IMAGE.sub(deferred, context["body"])
