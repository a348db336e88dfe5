"""The two kinds of question, read from the body of an `answer` or `choice` directive."""

import keyword
import re
from dataclasses import dataclass
from string import ascii_lowercase
from textwrap import dedent
from typing import NamedTuple

from glmbook.notebook.book import BookError

_MISTAKE = re.compile(r"^[-*] `(\w+)`:", re.MULTILINE)
_OPTION = re.compile(r"^[-*] \[([ xX])\]", re.MULTILINE)


class ExerciseError(BookError):
    """An exercise is not written as docs/authoring.md says."""


@dataclass(frozen=True)
class NumberQuestion:
    """A question whose answer is a number, with the reply to each typical mistake."""

    name: str
    prompt: str
    replies: dict[str, str]


class Option(NamedTuple):
    """One of the answers to choose from."""

    letter: str
    text: str
    right: bool
    reply: str


@dataclass(frozen=True)
class ChoiceQuestion:
    """A question with exactly one right option."""

    name: str
    prompt: str
    options: list[Option]


Question = NumberQuestion | ChoiceQuestion


def read_question(kind: str, name: str, body: str) -> Question:
    """Read the directive `{kind} name`.

    >>> read_question("answer", "odds", "The odds?\\n\\n- `proportion`: Divide by the living.").replies
    {'proportion': 'Divide by the living.'}
    """
    if not name.isidentifier() or keyword.iskeyword(name) or name == "_version":
        raise ExerciseError(f"{{{kind}}} {name!r}: the name must be usable as a Python keyword argument")
    prompt, *rest = (_MISTAKE if kind == "answer" else _OPTION).split(body)
    items = [(key, _unindent(text)) for key, text in zip(rest[::2], rest[1::2], strict=True)]
    if not prompt.strip():
        raise ExerciseError(f"{{{kind}}} {name} asks nothing")
    if kind == "answer":
        return NumberQuestion(name, prompt.strip(), dict(items))
    options = []
    for letter, (mark, item) in zip(ascii_lowercase, items, strict=False):
        text, _, reply = item.partition("=>")
        options.append(Option(letter, text.strip(), mark != " ", reply.strip()))
    if len(options) < 2 or sum(option.right for option in options) != 1:
        raise ExerciseError(f"{{choice}} {name} needs at least two options, and exactly one marked [x]")
    return ChoiceQuestion(name, prompt.strip(), options)


def _unindent(item: str) -> str:
    first, _, rest = item.partition("\n")
    return f"{first}\n{dedent(rest)}".strip()
