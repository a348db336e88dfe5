"""What an exercise's own code cells call."""

from collections.abc import Iterable
from dataclasses import asdict
from numbers import Integral
from typing import Any, SupportsFloat, TypeVar

import numpy as np

from glmbook.notebook.exercises.marking import Expected
from glmbook.notebook.frontend import show
from glmbook.notebook.values import glue

ANSWER_MIME = "application/vnd.glmbook.answer+json"
Given = TypeVar("Given")


def expect(name: str, value: Any, /, tolerance: float = 0.01, **mistakes: Any) -> Expected:
    """The record that `answer` makes of its arguments."""
    for key, number in [(name, value), *mistakes.items()]:
        if np.ndim(number) != 0 or not isinstance(number, SupportsFloat):
            raise TypeError(f"answer {name!r}: {key} must be one number, not a {type(number).__name__}")
    whole = isinstance(value, Integral)
    wrong = {key: float(number) for key, number in mistakes.items()}
    return Expected(name, int(value) if whole else float(value), tolerance, whole, wrong)


def answer(name: str, value: Any, /, tolerance: float = 0.01, **mistakes: Any) -> None:
    """Record and glue the right value of a question; each keyword is a typical wrong value.

    An entry x is right when |x - value| <= tolerance * |value|. An int must be met exactly.
    """
    expected = expect(name, value, tolerance, **mistakes)
    glue(**{name: expected.value})
    precision = "exactly" if expected.whole else f"within {tolerance:g}"
    wrong = "".join(f", not {key} = {number:.6g}" for key, number in expected.mistakes.items())
    show({ANSWER_MIME: asdict(expected), "text/plain": f"{name} {precision}{wrong}"})


def given(name: str, value: Given, fresh: Iterable[Any] | None = None) -> Given:
    """Return and glue a number that an exercise states. A seeded sheet draws one of `fresh` instead."""
    glue(**{name: value})
    return value
