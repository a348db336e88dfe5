"""Turn MyST's roles, labels and links into Markdown that JupyterLab shows properly."""

import re

from glmbook.notebook.exercises.targets import CODE_FENCE, DISPLAYED, Targets

_ROLE = r"\{(?P<role>[a-z:-]+)\}`(?P<content>[^`]+)`"
# Code and formulas end with their paragraph, so that a stray backtick or dollar hides nothing beyond it.
_IN_PARAGRAPH = r"(?:(?!\n\s*\n)(?s:.))+?"
_ESCAPED = r"\\[\\`$]"
_INLINE_CODE = rf"(?<!`)(?P<ticks>`+)(?!`){_IN_PARAGRAPH}(?<!`)(?P=ticks)(?!`)"
_INLINE_MATH = rf"\$(?P<inline>{_IN_PARAGRAPH})(?<!\\)\$"
_LINK_INTO_THE_BOOK = r"\[(?P<words>[^\[\]]*)\]\((?!https?:|mailto:)#?(?P<link>[\w:./#-]+)\)"
_ANCHOR = r"(?P<anchor>^\([\w:-]+\)=[ \t]*\n?)"
_MYST = re.compile(
    "|".join(
        [CODE_FENCE, _ESCAPED, DISPLAYED, _ROLE, _INLINE_CODE, _INLINE_MATH, _LINK_INTO_THE_BOOK, _ANCHOR]
    ),
    re.MULTILINE,
)
_TITLED = re.compile(r"(?P<title>.+?)\s*<(?P<target>[^<>]+)>", re.DOTALL)


def plain(text: str, targets: Targets) -> str:
    """Prose with its references resolved. Each formula is put on one line, so that it can be quoted."""

    def resolved(found: re.Match[str]) -> str:
        if found["formula"]:
            tag = rf" \tag{{{targets[found['equation']].number}}}" if found["equation"] else ""
            return f"$${' '.join(found['formula'].split())}{tag}$$"
        if found["inline"]:
            return f"${' '.join(found['inline'].split())}$"
        if found["role"]:
            return _role(found["role"], found["content"], targets)
        if found["link"]:
            return plain(found["words"], targets) or targets[found["link"]].title
        return "" if found["anchor"] else found[0]

    return _MYST.sub(resolved, text)


def _role(name: str, content: str, targets: Targets) -> str:
    titled = _TITLED.fullmatch(content)
    words = titled["title"] if titled else content
    match name:
        case "num":
            return targets[content].number
        case "eq":
            return f"({targets[content].number})"
        case "define":
            return f"**{words}**"
        case "data":
            data_set = titled["target"] if titled else content
            return f"`{data_set}`" if words == data_set else f"{words} (`{data_set}`)"
        case "source":
            path, _, definition = (titled["target"] if titled else content).partition("::")
            words = words if titled else definition and f"`{definition}`"
            return f"{words} (`lib/{path}`)" if words else f"`lib/{path}`"
        case "math":
            return f"${content}$"
        case "ref" if not titled:
            return targets[content].title
    return words
