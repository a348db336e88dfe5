import random
import subprocess
import sys

import pytest

from glmbook.notebook.exercises.myst import outline, rewritten, spans
from glmbook.publish import markup

# A piece of MyST, and the labels, references and formulas that it holds.
PIECES = [
    ("(sec-a)=\n## On $a$", ["sec-a"], [], ["a"]),
    ("$$\nb\n$$ (eq-b)", ["eq-b"], [], ["b"]),
    ("- [see {num}`c`](d), \\$5 and $$e$$", [], [("num", "c")], ["e"]),
    (
        ":::{prf:theorem} On {eq}`f`\n:label: thm-f\n{define}`one\ntwo <g>`\n:::",
        ["thm-f"],
        [("eq", "f"), ("define", "g")],
        [],
    ),
    ("```text\n(no)=\n# {num}`no` $no$\n:label: no\n```", [], [], []),
    ("`` {num}`no` `` and `$no$`", [], [], []),
    ("A stray $ or `.", [], [], []),
]


@pytest.mark.parametrize("seed", range(20))
def test_constructs_are_found_in_order_at_any_depth_and_never_in_code(seed):
    generator = random.Random(seed)
    chosen = generator.choices(PIECES, k=6)
    text = "\n\n".join(piece[0] for piece in chosen)
    for colons in range(4, 4 + generator.randrange(3)):
        text = f"Before.\n\n{':' * colons}{{pitfall}}\n{text}\n{':' * colons}\n"
    found = [markup.labels(text), markup.references(text), markup.formulas(text)]
    assert found == [[one for piece in chosen for one in piece[part]] for part in (1, 2, 3)]
    for span in spans(text):
        if span.kind == "math":
            assert text[span.start : span.end] == f"${span.text}$"


def test_a_rewrite_keeps_all_else_to_the_letter():
    text = "> *a*  {num}`x`\n\n:::{hint}\n:k: {num}`x`\n1.  b\n    {num}`x` &amp;\n:::"
    new = rewritten(text, lambda span: "7" if span.kind == "role" else None)
    assert new == text.replace("{num}`x`", "7")


def test_a_comment_in_code_is_no_heading():
    assert [span.text for span in outline("# A\n\n~~~\n# b\n~~~\n\n## C", "heading")] == ["A", "C"]


def test_marking_needs_no_sphinx():
    without = "import sys; sys.modules.update(sphinx=None, myst_parser=None, docutils=None)"
    subprocess.run(
        [sys.executable, "-c", f"{without}; import glmbook.notebook.exercises.feedback"], check=True
    )
