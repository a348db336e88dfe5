"""Tables and reports as a notebook's output: plain text, HTML, and LaTeX for the printed book."""

import re
from collections.abc import Sequence

from glmbook.notebook.mathematics import mathml, pieces
from glmbook.notebook.rendering import Bundle, escape_latex, render
from glmbook.notebook.tables import latex
from glmbook.notebook.tables.columns import Column
from glmbook.notebook.tables.contents import Contents
from glmbook.notebook.translation import language, tr


def _plain(columns: Sequence[Column]) -> str:
    padded = []
    for column in columns:
        texts = [re.sub(r"\s", " ", cell.text) for cell in (column.header, *column.cells)]
        width = max(map(len, texts))
        padded.append([text.rjust(width) if column.numeric else text.ljust(width) for text in texts])
    return "\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True)).strip("\n")


def _html(contents: Contents, most_rows: int | None = None) -> str:
    length = len(contents.columns[0].cells) if contents.columns else 0
    shown = min(length, most_rows or length)
    table = render(
        "table.html",
        columns=contents.columns,
        length=shown,
        pieces=lambda text: pieces(text, contents.math),
        mathml=mathml,
        note=tr("The first {shown} of {length} rows.").format(shown=shown, length=length) * (shown < length),
    )
    notes = notes_bundle(contents.notes)["text/html"]
    if contents.title:
        return render(
            "report.html", title=contents.title, facts=contents.fact_pairs, table=table, notes=notes
        )
    return f"{table}\n{notes}".rstrip()


def notes_bundle(lines: Sequence[str]) -> dict[str, str]:
    """Notes by themselves."""
    return {
        "text/plain": "\n".join(lines),
        "text/html": render("notes.html", lines=lines),
        "text/latex": "".join(rf"\par\smallskip\noindent\emph{{{escape_latex(line)}}}\par" for line in lines),
    }


def bundle(contents: Contents, html_rows: int | None = None) -> Bundle:
    """The output of a cell. Only the HTML is ever cut short."""
    plain, tex = [_plain(contents.columns)], [latex.book_tabular(contents.columns, contents.math)]
    if contents.title:
        facts = [f"{label}: {value}" for label, value in contents.fact_pairs]
        plain[:0] = [contents.title, *(f"  {fact}" for fact in facts), ""]
        title, summary = escape_latex(contents.title), escape_latex("; ".join(facts))
        tex.insert(0, rf"\par\noindent\textbf{{{title}.}} {summary}.\par\medskip")
    return {
        "text/plain": "\n".join([*plain, *contents.notes]),
        "text/html": _html(contents, html_rows),
        "text/latex": "\n".join([*tex, notes_bundle(contents.notes)["text/latex"]]).rstrip(),
    }


def page(contents: Contents, name: str) -> str:
    """An HTML file that needs no other."""
    return render("page.html", lang=language(), name=name, caption=contents.caption, body=_html(contents))
