"""Tables as Word documents."""

import io
from datetime import UTC, datetime

import docx
from docx.document import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.oxml.xmlchemy import BaseOxmlElement
from docx.shared import Mm, Pt, RGBColor
from docx.table import Table
from docx.text.paragraph import Paragraph

from glmbook.notebook.mathematics import runs
from glmbook.notebook.tables import widths
from glmbook.notebook.tables.columns import Column
from glmbook.notebook.tables.contents import Contents, has_header, rows
from glmbook.notebook.translation import language

PAGE_MM, MARGIN_MM = (210, 297), 25
# For each point of the type's size, a digit is a little narrower than this, and so are most letters.
CHARACTER_MM = 0.2
LARGEST_POINTS, SMALLEST_POINTS = 10, 8
POINTS_ACROSS = (PAGE_MM[0] - 2 * MARGIN_MM) / CHARACTER_MM


def _element(tag: str, **attributes: str) -> BaseOxmlElement:
    return OxmlElement(f"w:{tag}", {qn(f"w:{name}"): value for name, value in attributes.items()})


def _write(paragraph: Paragraph, text: str, math: bool, bold: bool = False) -> None:
    for part in runs(text, math):
        font = paragraph.add_run(part.text).font
        if bold:
            font.bold = True
        if part.script:
            setattr(font, part.script, True)


def _rule(table: Table, row: int, side: str, eighths_of_a_point: int) -> None:
    for cell in table.rows[row].cells:
        properties = cell._tc.get_or_add_tcPr()
        if (borders := properties.find(qn("w:tcBorders"))) is None:
            properties.append(borders := _element("tcBorders"))
        borders.append(_element(side, val="single", sz=str(eighths_of_a_point), color="auto"))


def _add_table(document: Document, columns: list[Column], math: bool) -> Table:
    header = [[column.header for column in columns]] if has_header(columns) else []
    table, wanted = document.add_table(0, len(columns)), [widths.width([column], math) for column in columns]
    character = CHARACTER_MM * min(document.styles["Normal"].font.size.pt, POINTS_ACROSS / sum(wanted))
    for place, characters in zip(table.columns, wanted, strict=True):
        place.width = Mm((characters + 0.5) * character)
    for number, labels in enumerate([*header, *rows(columns)]):
        row, heads = table.add_row(), number < len(header)
        row._tr.get_or_add_trPr().append(_element("tblHeader" if heads else "cantSplit"))
        for cell, label, column in zip(row.cells, labels, columns, strict=True):
            paragraph = cell.paragraphs[0]
            _write(paragraph, label.text, math, bold=heads)
            if column.numeric:
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    return table


def _blank(points: float) -> Document:
    """An A4 page in black and white. The type is set in the style, so that a pasted table takes the report's."""
    document = docx.Document()
    page, normal = document.sections[0], document.styles["Normal"]
    page.page_width, page.page_height = map(Mm, PAGE_MM)
    page.left_margin = page.right_margin = Mm(MARGIN_MM)
    normal.font.size, normal.paragraph_format.line_spacing = Pt(points), 1
    normal.font.name = "Times New Roman"
    normal.paragraph_format.space_before = normal.paragraph_format.space_after = Pt(2)
    normal.element.get_or_add_rPr().append(_element("lang", val={"da": "da-DK", "en": "en-GB"}[language()]))
    document.styles["Caption"].font.color.rgb = RGBColor(0, 0, 0)
    about = document.core_properties
    about.author = about.comments = ""
    about.created = about.modified = datetime.now(UTC)
    return document


def document(contents: Contents) -> bytes:
    """A .docx file."""
    panels = widths.panels(contents.columns, contents.math, int(POINTS_ACROSS / SMALLEST_POINTS))
    fitting = int(POINTS_ACROSS / max(widths.width(columns, contents.math) for columns in panels))
    document = _blank(max(SMALLEST_POINTS, min(fitting, LARGEST_POINTS)))
    if contents.caption:
        document.add_paragraph(contents.caption, "Caption")
    if contents.title:
        _write(document.add_paragraph(), contents.title, math=False, bold=True)
    if contents.facts:
        _add_table(document, contents.facts, math=False)
    for number, columns in enumerate(panels):
        if number or contents.facts:
            document.add_paragraph()  # Word joins tables that touch.
        table = _add_table(document, columns, contents.math)
        if len(table.rows):
            _rule(table, 0, "top", 8)
            if has_header(columns) and len(table.rows) > 1:
                _rule(table, 0, "bottom", 4)
            _rule(table, -1, "bottom", 8)
    for note in contents.notes:
        document.add_paragraph().add_run(note).font.size = Pt(SMALLEST_POINTS)
    document.save(file := io.BytesIO())
    return file.getvalue()
