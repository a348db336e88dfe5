"""MASS's birthwt and quine, from a CSV file to a compiled report with one call for each step. The numbers are R's."""

import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import lib
from glmbook.notebook import plots, table

REFERENCE = Path(__file__).parents[1] / "lib" / "reference"
REPORT = r"""\documentclass{article}
\usepackage{booktabs,graphicx}
\begin{document}
See table \ref{tab:effects}.

\noindent\includegraphics[width=\linewidth]{figure.pdf}

\input{effects}
\input{summary}
\end{document}
"""


@pytest.fixture(params=["pdflatex", "xelatex"])
def compiled(request, typeset, tmp_path, monkeypatch):
    """compiled() gives the text of the report, made from the files that the test has written."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "report.tex").write_text(REPORT)
    yield lambda: " ".join(typeset(tmp_path / "report.tex", request.param, runs=2))
    plt.close("all")


def test_birthwt(compiled):
    births = lib.read_table(REFERENCE / "birthwt.csv")
    fit = lib.glm("low ~ age + lwt + C(race) + smoke", births, "binomial")
    plots.effects(fit, "lwt", by="smoke")
    plt.savefig("figure.pdf")
    table(fit.ratios()).save("effects.tex", caption="Low birth weight")
    fit.summary().save("summary.tex")

    text = compiled()
    assert "See table 1." in text
    assert re.search(r"125 150 175 200 225 250 lwt", text), "the figure's axis"
    assert re.search(r"Table 1: Low birth weight.* lwt 0\.988 .* smoke 2\.870 .*Note: .*odds ratio", text)
    assert "Observations 189" in text


def test_quine_in_danish(compiled, monkeypatch):
    monkeypatch.setenv("GLMBOOK_LANG", "da")
    pupils = lib.read_table(REFERENCE / "quine.csv")
    fit = lib.hierarchical("Days ~ Eth + Sex + Age + Lrn", pupils, "poisson")
    plots.effects(fit, "Age")
    plt.savefig("figure.pdf")
    table(fit.means("Age")).save("effects.tex", caption="Fraværsdage")
    fit.summary().save("summary.tex")

    text = compiled()
    assert re.search(r"Konfidensinterval.* F0 F1 F2 F3 Age", text), "the figure's legend and axis"
    assert re.search(r"Nedre .* F0 16\.397 .* F1 10\.472 .* F2 17\.907 .* F3 23\.430", text)
    assert re.search(r"Hierarkisk model.* Observationer 146", text)
