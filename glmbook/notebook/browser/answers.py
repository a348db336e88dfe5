"""`check` in the page. It hands the answers to the exercise's own boxes, which mark and remember them."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from glmbook.notebook.browser.outputs import Message
from glmbook.notebook.exercises.checking import ask_for_names
from glmbook.notebook.exercises.entries import LONGEST_ENTRY


def typed(answer: Any) -> str | None:
    """An answer as a reader would type it, or None if the question is still open.

    A number never has just three decimals, which a box could take for thousands.

    >>> [typed(answer) for answer in (38 / 261, np.array([3]), 1.125, "b", ..., [1, 2])]
    ['0.1455938697', '3', '1.1250', 'b', None, '[1, 2]']
    """
    if answer is ... or answer is None:
        return None
    try:
        number = float(np.asarray(answer).item())
    except (TypeError, ValueError, OverflowError):
        return str(answer)[:LONGEST_ENTRY]
    if isinstance(answer, str):
        return answer
    text = f"{number:.15g}" if number.is_integer() else f"{number:.10g}"
    return text + "0" * (text[-4:-3] == "." and "e" not in text)


def checker(send: Callable[[Message], None]) -> Callable[..., None]:
    """The page's `check`."""

    def check(
        label: str, numbers: object = None, /, *, _version: str | None = None, **answers: object
    ) -> None:
        """Mark the answers to an exercise on this page, as in ``check("ex-odds", odds=0.146, doubling="b")``."""
        if isinstance(numbers, Mapping | None):
            send({"check": str(label), "entries": {name: typed(answer) for name, answer in answers.items()}})
        else:
            ask_for_names(label)

    return check
