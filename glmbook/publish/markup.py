"""What a Markdown cell holds apart from its words."""

import re
from collections import Counter

from glmbook.notebook.placeholders import PLACEHOLDER, STRETCH

_LABEL = re.compile(
    r"^[ \t]*\(([\w-]+)\)=\s*$|^:(?:label|name):\s*(\S+)|\$\$[ \t]*\(([\w-]+)\)|\{caption\}[ \t]+(\S+)",
    re.MULTILINE,
)
_ROLE = re.compile(r"\{(num|eq|ref|define|data|source)\}`(?:[^`]*<([^`<>]+)>|([^`]+))`")
_DIRECTIVE = re.compile(r"^[ \t]*[:`]{3,}\{([\w:]+)\}[ \t]*(.*)$", re.MULTILINE)
_WORDS = re.compile(r"\\text(?:rm|it|bf|sf)?\{(?:[^{}]|\{[^{}]*\})*\}")
_NAMED_BY_ARGUMENT = ("show", "correction", "answer", "choice")


def labels(text: str) -> list[str]:
    """The labels that a text defines."""
    return ["".join(groups) for groups in _LABEL.findall(text)]


def references(text: str) -> list[tuple[str, str]]:
    """The role and the target of each reference.

    >>> references("{num}`thm-a` and {define}`odds ratios <odds ratio>`")
    [('num', 'thm-a'), ('define', 'odds ratio')]
    """
    return [(role, " ".join((target or title).split())) for role, target, title in _ROLE.findall(text)]


def formulas(text: str) -> list[str]:
    r"""The formulas, without their spaces, words and closing punctuation.

    >>> formulas(r"If $x > 0$, then $$y = 1 \text{ or so}.$$")
    ['x>0', 'y=1\\text{}']
    """
    found = (stretch["math"].strip("$") for stretch in STRETCH.finditer(text) if stretch["math"])
    return [re.sub(r"\s|[.,;:](?=\s*(\\end\{\w+\}\s*)*$)", "", _WORDS.sub(r"\\text{}", one)) for one in found]


def skeleton(text: str) -> dict[str, Counter[str]]:
    """All that a cell and its translation must have in common. Word order is the language's own."""
    blocks = (
        f"{name} {rest.strip()}" if name in _NAMED_BY_ARGUMENT else name
        for name, rest in _DIRECTIVE.findall(text)
    )
    return {
        "formulas": Counter(formulas(text)),
        "labels": Counter(labels(text)),
        "references": Counter(f"{{{role}}}{target}" for role, target in references(text)),
        "values": Counter(match[0] for match in PLACEHOLDER.finditer(text)),
        "blocks": Counter(blocks),
        "headings": Counter(re.findall(r"^#+(?= )", text, re.MULTILINE)),
    }
