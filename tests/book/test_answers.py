"""Answers in the real book, in Chromium and Firefox.

released_answers.json is all that the site of glmbook 0.1.0 stored when every exercise of its chapters 1 and 10
was solved in the Danish edition.
"""

import json
from pathlib import Path

FIRST = "chapters/01_why_not_least_squares.html"
RELEASED = json.loads(Path(__file__).with_name("released_answers.json").read_text(encoding="utf-8"))
ODDS, LOGIT = (f".exercise form:nth-of-type({count})" for count in (1, 2))
SHOWN = """() => Object.fromEntries([...document.querySelectorAll(".exercise")].flatMap((exercise) => {
    const key = `glmbook:${exercise.dataset.label}`, done = exercise.querySelector(".exercise-done input");
    const right = [...exercise.querySelectorAll("form[data-verdict=right]")];
    if (done) return [[key, String(done.checked)]];
    return right.map((form) => [`${key}:${form.dataset.name}`, form.elements.entry.value]);
}))"""


def entries(reader):
    return reader.run(
        "() => [...document.querySelectorAll('.exercise [type=text]')].slice(0, 2).map((box) => box.value)"
    )


def test_an_answer_comes_back_as_it_was_typed_until_it_is_cleared(reader, root):
    typed = ["38/(299-38)", "−192,7·10⁻²"]
    reader.open(f"{root}da/{FIRST}")
    reader.enter(f"{ODDS} input", typed[0])
    reader.enter(f"{LOGIT} input", typed[1])
    reader.open(f"{root}da/{FIRST}")
    assert entries(reader) == typed
    assert reader.texts(".exercise-status:not(:empty)") == ["Rigtigt."] * 2
    assert reader.texts(".progress .progress-count")[0].startswith("1 af ")
    reader.run("() => localStorage.setItem('glmbook-code:01_why_not_least_squares:ex-odds', 'odds = 1')")
    reader.click_and_confirm("[data-clear]")
    reader.until("!document.querySelector('form[data-verdict]')")
    assert (entries(reader), reader.run("() => localStorage.length")) == (["", ""], 0)
    assert reader.texts(".progress .progress-count")[0].startswith("0 af ")


def test_the_released_sites_answers_survive(reader, served):
    reader.open(f"{served}en/index.html")
    reader.run("stored => Object.entries(stored).forEach((pair) => localStorage.setItem(...pair))", RELEASED)
    shown, badges = {}, 0
    for chapter in (FIRST, "chapters/10_analysis_of_deviance.html"):
        reader.open(f"{served}en/{chapter}")
        shown |= reader.run(SHOWN)
        badges += len(reader.texts(".exercise-solved"))
    assert shown == RELEASED
    reader.open(f"{served}da/progress.html")
    assert reader.texts("#progress-of-book")[0].startswith(f"{badges} af ")
    assert badges == len({key.split(":")[1] for key in RELEASED})
    assert reader.run("() => ({ ...localStorage })") == RELEASED
