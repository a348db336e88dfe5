"""A chapter's figures on a slide and as files."""

import base64
import re
from pathlib import Path

from bs4 import BeautifulSoup
from docutils import nodes

from glmbook.publish.files import write_atomically
from glmbook.publish.nodes import captioned

SVG_DATA = "data:image/svg+xml;base64,"
# matplotlib draws a text as outlines at 100 pt, scaled down and flipped.
TEXT_SCALE = re.compile(r"scale\(([\d.]+) -\1\)")
VIEW_BOX = re.compile(r'viewBox="0 0 ([\d.]+) ([\d.]+)"')


def _form(node: captioned, mime_type: str) -> nodes.container | None:
    """A captioned output in one of the formats that its cell gave."""
    return next((form for form in node.findall(nodes.container) if form.get("mime_type") == mime_type), None)


def _file(node: captioned, mime_type: str, sources: Path) -> Path | None:
    form = _form(node, mime_type)
    return None if form is None else sources / next(form.findall(nodes.image))["uri"]


def _html(node: captioned) -> BeautifulSoup:
    form = _form(node, "text/html")
    return BeautifulSoup("" if form is None else form.astext(), "html.parser")


def _picture(node: captioned, sources: Path) -> tuple[BeautifulSoup, str]:
    """The figure's or slider's HTML, and the SVG that it shows at first."""
    if drawing := _file(node, "image/svg+xml", sources):
        svg = drawing.read_bytes()
        html = BeautifulSoup(features="html.parser")
        html.append(html.new_tag("img", src=SVG_DATA + base64.b64encode(svg).decode(), alt=node["alt"]))
        return html, svg.decode()
    html = _html(node)
    source = str(html.img["src"]) if html.img else ""
    return html, base64.b64decode(source.removeprefix(SVG_DATA)).decode() if source else ""


def slider_settings(node: captioned) -> list[str]:
    """Each of a slider's labels with its value at the start; a still figure has none."""
    controls = _html(node).select(".glm-slider-control")
    return [": ".join(span.text for span in control.select("span")) for control in controls]


def smallest_lettering(svg: str) -> float:
    """The size in points of the smallest text that matplotlib drew, sub- and superscripts aside.

    >>> smallest_lettering('<g transform="scale(0.11 -0.11)"/><g transform="scale(0.08 -0.08)"/>')
    8.0
    """
    return round(100 * min(map(float, TEXT_SCALE.findall(svg)), default=1), 2)


def figure_html(node: captioned, sources: Path) -> str:
    """The figure or slider in one piece, with the measures by which the deck gives it room."""
    html, svg = _picture(node, sources)
    if html.img and (size := VIEW_BOX.search(svg)):
        html.img["data-width"], html.img["data-height"] = size.groups()
        html.img["data-lettering"] = str(smallest_lettering(svg))
    return str(html)


def save_figures(chapter: nodes.document, sources: Path, folder: Path) -> list[str]:
    """Write each figure as LABEL.svg and LABEL.pdf (a slider: its start frame), and return the labels."""
    labels = []
    for node in chapter.findall(captioned):
        if node["kind"] == "figure" and (svg := _picture(node, sources)[1]):
            label = node["names"][0]
            labels.append(label)
            write_atomically(folder / f"{label}.svg", svg)
            if pdf := _file(node, "application/pdf", sources):
                write_atomically(folder / f"{label}.pdf", pdf.read_bytes())
    return labels
