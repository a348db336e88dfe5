"""Tell whether an exercise is still the one that a student's notebook holds.

A version is a hash of the wording, then one hash for each question's right answer, and for a choice one of
its options. Only the answers decide whether a verdict is true. docs/exercises.md gives the format, which
students' notebooks hold and which therefore must not change.
"""

import csv
import hashlib
import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from glmbook.notebook.exercises.chapter import Exercise
from glmbook.notebook.exercises.marking import Expected
from glmbook.notebook.exercises.questions import ChoiceQuestion, Question

HASH_LENGTH = 6
# A step is at most a fiftieth of the tolerance, so a value may drift by a tenth of that.
DRIFT_IN_STEPS = 5
MOST_DIGITS = 15


class Comparison(NamedTuple):
    """How an earlier version of an exercise stands to today's, when all its answers are still right."""

    same_wording: bool
    asked: set[str]
    same_options: set[str]


def _hash(*parts: object) -> str:
    text = "\0".join("".join(str(part).split()) for part in parts)
    return hashlib.sha256(text.encode()).hexdigest()[:HASH_LENGTH]


def _options(asked: Question) -> list[str]:
    return [option.text for option in asked.options] if isinstance(asked, ChoiceQuestion) else []


def wording(english: Exercise) -> str:
    """A hash of what the exercise asks, before values are filled in. It serves both languages."""
    texts = ([part] if isinstance(part, str) else [part.prompt, *_options(part)] for part in english.parts)
    return _hash(*(text for part in texts for text in part), english.code("given"))


def _rounded(expected: Expected, digits: int, drift: int = 0) -> str:
    if expected.whole or expected.value == 0:
        return _hash(expected.name, int(expected.value))
    steps = round(math.log(abs(expected.value)) * 10 ** (digits + 1))
    return _hash(expected.name, expected.value > 0, digits, steps + drift)


def _answer_hashes(asked: Question, answers: Mapping[str, Expected]) -> list[str]:
    """Today's hash, then those of the earlier answers that today's marks truly."""
    if isinstance(asked, ChoiceQuestion):
        return [_hash(asked.name, next(option.letter for option in asked.options if option.right))]
    expected = answers[asked.name]
    return [_rounded(expected, expected.digits)] + [
        _rounded(expected, digits, drift)
        for digits in range(expected.digits, MOST_DIGITS + 1)
        for drift in range(-DRIFT_IN_STEPS, DRIFT_IN_STEPS + 1)
    ]


def current_version(english: Exercise, answers: Mapping[str, Expected]) -> str:
    """What a notebook passes to `check` as `_version`."""
    questions = (
        _answer_hashes(asked, answers)[0] + (_hash(*_options(asked)) if _options(asked) else "")
        for asked in english.questions.values()
        if _options(asked) or asked.name in answers
    )
    return "-".join([wording(english), *questions])


def compare(earlier: str, english: Exercise, answers: Mapping[str, Expected]) -> Comparison | None:
    """None if the earlier version had a question that is gone, or whose answer is another today."""
    names = {one: name for name, asked in english.questions.items() for one in _answer_hashes(asked, answers)}
    worded, *questions = earlier.split("-")
    options = {names.get(part[:HASH_LENGTH], ""): part[HASH_LENGTH:] for part in questions}
    if "" in options:
        return None
    same = {name for name in options if options[name] == _hash(*_options(english.questions[name]))}
    return Comparison(worded == wording(english), set(options), same)


@cache
def format_1_versions() -> dict[str, str]:
    """By label, the versions of glmbook 0.1.0, whose notebooks and solved marks name none."""
    with Path(__file__).with_name("format_1.csv").open(encoding="utf-8", newline="") as file:
        return {row["label"]: row["version"] for row in csv.DictReader(file)}
