import re
import subprocess

import pytest


@pytest.fixture
def typeset(require, pdf_pages):
    """typeset(path, engine) compiles a .tex file, and gives the text of each page. All must be within the margins."""

    def compile_(tex, engine="pdflatex", runs=1):
        command = [require(engine, "texlive-xetex"), "-interaction=nonstopmode", "-halt-on-error", tex.name]
        for _ in range(runs):
            result = subprocess.run(command, cwd=tex.parent, capture_output=True)
            log = tex.with_suffix(".log").read_text(encoding="utf-8", errors="replace")
            assert result.returncode == 0, log[-2000:]
        assert re.findall(r"Overfull .*|Missing character.*|Float too large.*", log) == []
        return pdf_pages(tex.with_suffix(".pdf"))

    return compile_
