import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from glmbook.notebook import translation
from glmbook.notebook.book import BookError, all_pages
from glmbook.notebook.placeholders import fill
from glmbook.notebook.values import VALUES_MIME
from glmbook.publish.checks import faults, unknown_labels
from glmbook.publish.values import scopes


def ran(source="", data=None, tags=()):
    outputs = [new_output("display_data", data)] if data else []
    return new_code_cell(source, execution_count=1, outputs=outputs, metadata={"tags": list(tags)})


def glues(*tags, **values):
    return ran(data={VALUES_MIME: values}, tags=tags)


def text(lang, **metadata):
    return new_markdown_cell("Text", metadata={"tags": [lang], **metadata})


FIGURE = {"text/plain": "<Figure>"}
CASES = {
    "formulas that only the Danish cell has: x^2": [("$x^2$", "$x^3$")],
    "formulas that only the English cell has: a-b": [("$$\na+b\n$$", "$$\na-b\n$$")],
    "labels that only the Danish cell has: sec-a": [("(sec-a)=\n# A", "# A")],
    "references that only the English cell has: {num}b": [("{num}`a`", "{num}`b`")],
    "values that only the Danish cell has: @{a:.1f}": [glues(a=1.0), ("@{a:.1f}", "@{a:.2f}")],
    "blocks that only the Danish cell has: correction 3": [
        (":::{correction} 3\n:::", ":::{correction} 4\n:::")
    ],
    "lecture_slides differ": [text("da", lecture_slides=["L1.02"]), text("en")],
    "has no partner": [("Alene",)],
    "takes no language tag": [ran(tags=["da"])],
    "@{b} names a value that is not glued": [glues(a=1), ("@{b}", "@{b}")],
    "@{a:d} cannot show 0.5": [glues(a=0.5), ("@{a:d}", "@{a:d}")],
    "glues 'a', which is already glued": [glues(a=1), glues(a=2)],
    "label sec-a is defined more than once": [("(sec-a)=\n# A",) * 2] * 2,
    "no Danish translation of 'Zebra crossing'": [ran("plt.title(tr('Zebra crossing'))")],
    "tr takes no f-string": [ran("tr(f'{x} mice')")],
    "'evens' is not a key in glossary.csv": [("{define}`lige <evens>`", "{define}`evens`")],
    "there is no data set 'rabbits'": [("{data}`kaniner <rabbits>`", "{data}`rabbits`")],
    "shows a figure that has no caption": [ran(data=FIGURE), ("Tekst", "Text")],
    "fig-a has no alt text": [ran(data=FIGURE), (":::{caption} fig-a\nA\n:::",) * 2],
    "uses `rate` from cell 2, whose code the reader cannot see": [
        ran("rate = 1"),
        ran("rate = 2", tags=["remove-cell"]),
        ran("rate = 2 * rate", tags=["hide-input"]),
    ],
    "would overwrite the chapter's `fit`": [ran("fit = 1"), ran("fit, n = 2, 3", tags=["given"])],
    "run `glmbook refresh 01_a`": ["1 + 1"],
}


@pytest.mark.parametrize("fault", CASES)
def test_a_fault_is_found(write_page, tmp_path, fault):
    assert fault in "\n".join(faults([write_page("01_a", *CASES[fault])], tmp_path))


def test_a_hidden_name_may_be_bound_again_or_be_local(write_page, tmp_path):
    hidden = ran("k = x = y = 1", tags=["remove-cell"])
    page = write_page("01_a", hidden, ran("y = [k for k in 'ab']\nf = lambda x: x"), ran("y"))
    assert faults([page], tmp_path) == []


def test_words_and_their_order_may_differ(write_page, tmp_path):
    page = write_page("01_a", (r"$a$ og $b \text{ for alle } c$", r"$b \text{ for all } c$ and $a$"))
    assert faults([page], tmp_path) == []


def test_the_tiny_book_has_no_faults(fixture_book):
    assert faults(all_pages(fixture_book), fixture_book) == []


def test_a_reference_to_nothing_is_listed(write_page, tmp_path):
    write_page("01_a", ("(ch-a)=\n# A",) * 2)
    assert unknown_labels([write_page("02_b", ("{num}`ch-a` {eq}`eq-b`",) * 2)], tmp_path) == ["eq-b"]


def test_conflicting_translations_are_found(write_page, tmp_path, monkeypatch):
    (tmp_path / "da").mkdir()
    for word in ("Dosis", "Dosering"):
        (tmp_path / "da" / f"{word}.po").write_text(f'msgid "Dose"\nmsgstr "{word}"\n')
    monkeypatch.setattr(translation, "LOCALE", tmp_path)
    (fault,) = faults([], tmp_path)
    assert "'Dose' has several translations" in fault


def test_an_exercise_keeps_its_values_to_itself():
    class Notebook:
        cells = [glues(n=1, m=5), text("da"), text("en"), glues("given", n=2), text("da"), text("en")]

    visible = scopes(Notebook, "page")
    assert [(visible[i]["n"], visible[i]["m"]) for i in (1, 2, 4, 5)] == [(2, 5), (2, 5), (1, 5), (1, 5)]


@pytest.mark.parametrize(
    ("source", "lang", "expected"),
    [
        ("@{tiny:.2f}", "en", "0.00"),
        ("@{tiny:.0e}", "en", r"$-3\times 10^{-5}$"),
        ("@{share:.0%} $@{share:.0%}$", "da", "25\N{NO-BREAK SPACE}% $25\\,\\%$"),
        ("$@{big:,}$", "en", "$12{,}000$"),
        (":alt: @{tiny:.0e}\n`@{tiny:.5f}`", "en", ":alt: -3e-05\n`-0.00003`"),
        (r"\$5 and @{tiny:.5f} and \$6", "en", r"\$5 and −0.00003 and \$6"),
    ],
)
def test_a_value_is_set_to_suit_its_place(source, lang, expected):
    assert fill(source, {"tiny": -3e-5, "share": 0.25, "big": 12000}, lang) == expected


def test_an_unknown_value_is_an_error():
    with pytest.raises(BookError, match="not glued"):
        fill("@{slope}", {})
