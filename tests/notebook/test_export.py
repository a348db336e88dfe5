"""Saved tables, read back by other programs than the ones that wrote them where there are any."""

import errno
import os
import re
import subprocess
import sys
import unicodedata
import zipfile
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import lib
from glmbook.notebook import table, translation
from lib.results import notices

SUFFIXES = [".tex", ".docx", ".xlsx", ".html"]
W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
TEXTS = [
    *("<25", "p_value", "=1+1", "a & b", "5%", "~x", r"\input{x}", "$5 and $6", "[a,b)", "*", "#N/A", "007"),
    *("æøå ÆØÅ", "μ ≤ 3", "_x0041_", "<b>a</b>", '"a" |b|', "a--b", "x^2", "þ €"),
]
# In a PDF, a letter may come apart from its accent, and the default fonts draw the underscore as a rule.
AS_PRINTED = str.maketrans({"∼": "~", "ˆ": "^", "µ": "μ", "−": "-", "_": None, " ": None})


def squeezed(text):
    return unicodedata.normalize("NFC", text).translate(AS_PRINTED)


def word_rows(path):
    body = ElementTree.fromstring(zipfile.ZipFile(path).read("word/document.xml"))[0]
    rows = []
    for part in body:
        lines = [row.findall(f"{W}tc") for row in part.iter(f"{W}tr")] or [[part]]
        rows += [["".join(t.text for t in cell.iter(f"{W}t")) for cell in line] for line in lines]
    return rows


def rows_of(path):
    if path.suffix == ".docx":
        return word_rows(path)
    if path.suffix == ".xlsx":
        return (
            pd.read_excel(path, engine="calamine", header=None, dtype=object, na_filter=False)
            .to_numpy()
            .tolist()
        )
    page = BeautifulSoup(path.read_bytes(), "html.parser")
    return [[cell.text for cell in row.select("th, td") or [row]] for row in page.select("tr, p, dt, dd")]


@pytest.fixture
def text_of(typeset):
    def read(path):
        if path.suffix == ".tex":
            return " ".join(typeset(path, "xelatex"))
        return " ".join(str(cell) for row in rows_of(path) for cell in row)

    return read


def report(folder, body, preamble=""):
    path = folder / "report.tex"
    path.write_text(rf"\documentclass{{article}}{preamble}\begin{{document}}{body}\end{{document}}")
    return path


@pytest.fixture(scope="module")
def mice():
    return lib.glm("dead ~ dose", lib.load("mice"), "binomial", trials="fetuses")


@pytest.mark.parametrize("suffix", SUFFIXES[1:])
def test_text_stays_text(suffix, tmp_path):
    frame = pd.DataFrame({"=A1 & <i>": TEXTS}, pd.Index(TEXTS, name="$x$"))
    table(frame).save(path := tmp_path / f"t{suffix}")
    assert rows_of(path)[: len(TEXTS) + 1] == [["$x$", "=A1 & <i>"], *([text, text] for text in TEXTS)]


@pytest.mark.parametrize("engine", ["pdflatex", "xelatex"])
@pytest.mark.parametrize("preamble", [None, "", r"\usepackage[danish]{babel}\usepackage{booktabs}"])
def test_latex_prints_text_as_it_stands_alone_and_in_any_report(engine, preamble, tmp_path, typeset):
    table(pd.DataFrame({"x": [*TEXTS, "字"]}), index=False).save(path := tmp_path / "t.tex")
    if preamble is not None:
        path = report(tmp_path, r"Before \begin{table}[h]\centering\input{t}\end{table} After", preamble)
    (page,) = map(squeezed, typeset(path, engine))
    # pdfLaTeX takes these from bitmap fonts or builds them from parts, so that they cannot be read back.
    unreadable = {"$5 and $6", "æøå ÆØÅ", "þ €"} if engine == "pdflatex" else set()
    assert {text for text in [*TEXTS, "[U+5B57]"] if squeezed(text) not in page} <= unreadable
    assert ("After" in page) == (preamble is not None)


def test_latex_takes_every_character_that_a_european_keyboard_has(tmp_path, typeset):
    characters = "".join(map(chr, [*range(0x250), *range(0x370, 0x460), *range(0x2000, 0x2130), 0x1F600]))
    table(pd.DataFrame({"x": re.findall(".{4}", characters, re.DOTALL)})).save(path := tmp_path / "t.tex")
    for engine in ("pdflatex", "xelatex"):
        assert "[U+0416]" in "".join(typeset(path, engine))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_control_characters_become_spaces(suffix, tmp_path, text_of):
    frame = pd.DataFrame({"aa\x00bb": ["cc\x1bdd\n\nee\x85ff", "\uffff"]})
    frame.attrs["notes"] = ["g\x07h"]
    table(frame, index=False).save(path := tmp_path / f"t{suffix}", caption="i\x0cj")
    assert re.search(r"i j.*aa bb cc dd +ee ff .*Note: g h", text_of(path))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_summary_is_saved_in_the_language_asked_for(suffix, mice, tmp_path, text_of):
    mice.summary().save(path := tmp_path / f"t{suffix}", language="da")
    text = text_of(path)
    assert "Generaliseret lineær model" in text
    assert re.search(
        r"Residualdevians 5\.777.*Estimat Standardfejl z p-værdi Skæring .3\.24.* Dosis 0\.006", text
    )
    assert translation.language() == "en"


def test_a_summary_is_saved_by_a_program_that_imports_only_lib(tmp_path):
    program = "import lib; lib.glm('y ~ 1', {'y': [1, 5]}, 'poisson').summary().save('t.html')"
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    assert ["Intercept", "1.099", "0.408", "2.69", "0.0071"] in rows_of(tmp_path / "t.html")


def test_the_default_is_the_sessions_language_and_the_frame_as_it_was_shown(tmp_path):
    frame = pd.DataFrame({"estimate": [1.5]})
    shown = table(frame, index=False)
    frame.loc[0, "estimate"] = 9
    with translation.speaking("da"):
        shown.save(tmp_path / "da.html")
        shown.save(tmp_path / "en.html", language="en")
    assert rows_of(tmp_path / "da.html") == [["Estimat"], ["1.5"]]
    assert rows_of(tmp_path / "en.html") == [["Estimate"], ["1.5"]]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_notes_go_along_translated(suffix, tmp_path, text_of):
    frame = pd.DataFrame({"se": [np.nan]})
    frame.attrs["notes"] = [notices.NO_PARAMETERS, "=5% {mine}"]
    table(frame).save(path := tmp_path / f"t{suffix}", language="da")
    assert re.search(r"Bemærk: Modellen har ingen parametre.*Bemærk: =5% \{mine\}", text_of(path))


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("shape", [(130, 2), (2, 40), (45, 20)])
def test_long_and_wide_tables_are_complete(suffix, shape, tmp_path, text_of):
    values = 100_000 + np.arange(np.prod(shape)).reshape(shape)
    table(pd.DataFrame(values)).save(path := tmp_path / f"t{suffix}")
    assert sorted(map(int, re.findall(r"\d{6}", text_of(path)))) == values.ravel().tolist()


def test_a_report_numbers_lists_and_fits_its_tables(mice, tmp_path, typeset):
    table(mice).save(tmp_path / "fit.tex", caption="5% of 字")
    table(pd.DataFrame(np.ones((50, 20)) / 3)).save(tmp_path / "plain.tex")
    table(pd.DataFrame({"long": ["word " * 20, "x" * 90] * 20})).save(tmp_path / "long.tex", caption="Long")
    table(pd.DataFrame(np.ones((2, 13)) / 3)).save(tmp_path / "wide.tex", caption="Wide")
    body = r"\listoftables See \ref{tab:fit}, \ref{tab:long} and \ref{tab:wide}."
    body += "".join(rf"\input{{{name}}}" for name in ("fit", "plain", "long", "wide"))
    pages = typeset(report(tmp_path, body, r"\usepackage{graphicx,longtable}"), runs=2)
    assert "See 1, 2 and 3." in pages[0]
    assert "Table 1: 5% of [U+5B57]" in " ".join(pages)
    assert all("long" in page for page in pages if "word" in page)


def test_excel_holds_the_unrounded_numbers_in_the_format_shown(tmp_path):
    frame = pd.DataFrame(
        {
            "x": [-1 / 3, np.nan, np.inf],
            "n": [7, 0, 2**60 + 1],
            "p_value": [3e-17, 0.05, np.nan],
            "t": ["=1", "", "2"],
        }
    )
    table(frame, digits=2, index=False).save(path := tmp_path / "t.xlsx")
    assert rows_of(path)[1:] == [
        [pytest.approx(-1 / 3, rel=1e-15), 7, 3e-17, "=1"],
        ["", 0, 0.05, ""],
        ["∞", "1152921504606846977", "", "2"],
    ]
    first = openpyxl.load_workbook(path).active[2]
    assert [cell.number_format for cell in first[:3]] == ["0.00", "0", '[<0.0001]"<0.0001";0.0000']
    assert (first[3].data_type, first[3].quotePrefix) == ("s", True)


def test_the_numbers_of_a_summary_are_numbers_in_excel(mice, tmp_path):
    table(mice).save(path := tmp_path / "t.xlsx")
    cells = {row[0]: row[1] for row in rows_of(path)}
    assert [cells["Residual deviance"], cells["dose"]] == pytest.approx([mice.deviance, mice.coef["dose"]])


@pytest.mark.parametrize("suffix", [".docx", ".xlsx"])
def test_word_and_excel_get_formulas_on_one_line(suffix, tmp_path):
    frame = pd.DataFrame({r"$\hat\beta_1$": [r"$\ln\frac{\mu}{1-\mu}$", r"$\sqrt{-2\theta}$"]})
    table(frame, index=False, math=True).save(path := tmp_path / f"t{suffix}")
    assert rows_of(path)[:3] == [["β\u03021"], ["ln\u2009(μ/(1−μ))"], ["√(−2θ)"]]
    with zipfile.ZipFile(path) as archive:
        assert any(b'"subscript"' in archive.read(name) for name in archive.namelist())


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_table_without_rows_keeps_its_header(suffix, tmp_path, text_of):
    table(pd.DataFrame({"estimate": []})).save(path := tmp_path / f"t{suffix}")
    assert text_of(path).strip() == "Estimate"


@pytest.mark.parametrize(
    ("name", "frame", "options", "message"),
    [
        ("t.pdf", {"x": [1]}, {}, r"'t\.pdf'.*\.tex, \.docx, \.xlsx, \.html"),
        ("t", {"x": [1]}, {}, r"'t'.*\.tex"),
        ("t.tex", {"x": [1]}, {"language": "dk"}, "'da' or 'en', not 'dk'"),
        ("t.docx", {}, {}, "no columns"),
        ("t.xlsx", {"x": ["a" * 40_000]}, {}, "32767 characters"),
    ],
)
def test_a_refusal_names_its_cause_and_keeps_the_old_file(name, frame, options, message, tmp_path):
    (path := tmp_path / name).write_text("old")
    with pytest.raises(ValueError, match=message):
        table(pd.DataFrame(frame), index=False).save(path, **options)
    assert (path.read_text(), translation.language()) == ("old", "en")


def test_a_full_disk_keeps_the_old_file(mice, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    (path := tmp_path / "t.docx").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space.*t\.docx"):
        table(mice).save(path)
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]


def test_the_writers_load_only_when_they_are_needed():
    program = "import sys, glmbook.notebook; print({'docx', 'openpyxl', 'latex2mathml'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
