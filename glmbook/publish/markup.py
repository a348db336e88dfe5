"""What a Markdown cell holds apart from its words."""

import re
from collections import Counter

from glmbook.notebook.exercises.myst import outline, spans
from glmbook.notebook.placeholders import PLACEHOLDER

_WORDS = re.compile(r"\\text(?:rm|it|bf|sf)?\{(?:[^{}]|\{[^{}]*\})*\}")
_REFERENCES = ("num", "eq", "ref", "define", "data")
_NAMED_BY_ARGUMENT = ("show", "correction", "answer", "choice")


def labels(text: str) -> list[str]:
    """The labels that a text defines."""
    return [span.label for span in outline(text) if span.label]


def references(text: str) -> list[tuple[str, str]]:
    """The role and the target of each reference.

    >>> references("{num}`thm-a` and {define}`odds ratios <odds ratio>`")
    [('num', 'thm-a'), ('define', 'odds ratio')]
    """
    roles = (span for span in spans(text) if span.kind == "role" and span.name in _REFERENCES)
    return [(role.name, " ".join(role.target.split())) for role in roles]


def formulas(text: str) -> list[str]:
    r"""The formulas, without their spaces, words and closing punctuation.

    >>> formulas(r"If $x > 0$, then $$y = 1 \text{ or so}.$$")
    ['x>0', 'y=1\\text{}']
    """
    found = (span.text for span in spans(text) if span.kind in ("math", "display"))
    return [re.sub(r"\s|[.,;:](?=\s*(\\end\{\w+\}\s*)*$)", "", _WORDS.sub(r"\\text{}", one)) for one in found]


def skeleton(text: str) -> dict[str, Counter[str]]:
    """All that a cell and its translation must have in common. Word order is the language's own."""
    blocks = (
        f"{span.name} {span.target}" if span.name in _NAMED_BY_ARGUMENT else span.name
        for span in outline(text, "directive")
    )
    return {
        "formulas": Counter(formulas(text)),
        "labels": Counter(labels(text)),
        "references": Counter(f"{{{role}}}{target}" for role, target in references(text)),
        "values": Counter(match[0] for match in PLACEHOLDER.finditer(text)),
        "blocks": Counter(blocks),
        "headings": Counter(span.name for span in outline(text, "heading")),
    }
