"""Find the constructs in MyST text and where they stand, with the parser that Sphinx uses, but without Sphinx."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate, takewhile

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.colon_fence import colon_fence_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.myst_blocks import myst_block_plugin
from mdit_py_plugins.myst_role import myst_role_plugin

_PARSER = (
    MarkdownIt()
    .use(colon_fence_plugin)
    .use(myst_block_plugin)
    .use(myst_role_plugin)
    .use(dollarmath_plugin, double_inline=True)
    .disable(["inline", "text_join", "html_block", "emphasis"])
)
CACHED_TEXTS = 4096  # A book's cells: each is asked several questions.
_INLINE_RULES = _PARSER.inline.ruler.getRules("")
_OPENS_INLINE = re.compile(r"[\\`${\[]")
# markdown-it leaves the insides of a directive's head and of a role to its caller.
_HEAD = re.compile(r"\s*\{([\w:-]+)\}(.*)")
_OPTION = re.compile(r":([\w-]+):(?:\s+(.*))?")
_TITLED = re.compile(r"(.+?)\s*<([^<>]+)>")


@dataclass(frozen=True)
class Span:
    """A construct, which is ``source[start:end]``. Its `depth` counts the blocks around it.

    kind       name       target                 text
    directive  its name   its argument           its body
    heading    the #s                            its title
    anchor                the label
    display               the label, if any      the formula
    math                                         the formula
    role       its name   what it points to      the words before <target>, if any
    link                  the address            its words
    paragraph, and head (the lines of a directive before its body)
    """

    kind: str
    start: int
    end: int
    depth: int = 0
    name: str = ""
    target: str = ""
    text: str = ""
    options: dict[str, str] = field(default_factory=dict)

    @property
    def label(self) -> str:
        """The label that this defines, if any."""
        if self.kind in ("anchor", "display") or (self.kind, self.name) == ("directive", "caption"):
            return self.target
        return self.options.get("label", self.options.get("name", ""))


def outline(source: str, kind: str = "") -> list[Span]:
    """The blocks, or those of one kind, in reading order and each before those inside it."""
    return [span for span in _parsed(source) if kind in ("", span.kind)]


@lru_cache(maxsize=CACHED_TEXTS)
def _parsed(source: str) -> tuple[Span, ...]:
    return tuple(_blocks(source, [0, *accumulate(len(line) + 1 for line in source.split("\n"))], 0))


def _blocks(text: str, line_starts: list[int], depth: int) -> Iterator[Span]:
    tokens = _PARSER.parse(text)
    for index, token in enumerate(tokens):
        if not token.map:
            continue
        first, last = token.map
        place = line_starts[first], line_starts[min(last, len(line_starts) - 1)], depth + token.level
        match token.type:
            case "fence" | "colon_fence" if head := _HEAD.match(token.info):
                lines = token.content.split("\n")
                given = list(takewhile(bool, map(_OPTION.fullmatch, lines)))
                options = {option[1]: (option[2] or "").strip() for option in given if option}
                inside, begins = "\n".join(lines[len(given) :]), first + 1 + len(given)
                yield Span("directive", *place, head[1], head[2].strip(), inside.strip("\n"), options)
                yield Span("head", place[0], line_starts[begins])
                yield from _blocks(inside, line_starts[begins:], place[2] + 1)
            case "heading_open":
                yield Span("heading", *place, "#" * int(token.tag[1]), text=tokens[index + 1].content)
            case "myst_target":
                yield Span("anchor", *place, target=token.content)
            case "math_block" | "math_block_label":
                yield Span("display", *place, target=token.info, text=token.content)
            case "paragraph_open":
                yield Span("paragraph", *place)


def _inlines(source: str, start: int, end: int) -> Iterator[Span]:
    """markdown-it's inline tokens have no positions, so its rules are stepped through here."""
    state = StateInline(source[start:end], _PARSER, {}, [])
    while opening := _OPENS_INLINE.search(state.src, state.pos):
        state.pos = opening.start()
        state.tokens.clear()
        if not any(rule(state, False) for rule in _INLINE_RULES):
            state.pos += 1
        if not (token := next((token for token in state.tokens if token.type != "text"), None)):
            continue
        place = start + opening.start(), start + state.pos
        match token.type:
            case "math_inline" | "math_inline_double":
                yield Span("math" if token.markup == "$" else "display", *place, text=token.content)
            case "myst_role":
                titled = _TITLED.fullmatch(token.content)
                words, target = titled.groups() if titled else ("", token.content)
                yield Span("role", *place, name=token.meta["name"], target=target, text=words)
            case "link_open":
                words = state.src[opening.end() : _PARSER.helpers.parseLinkLabel(state, opening.start())]
                yield Span("link", *place, target=str(token.attrs["href"]), text=words)
                yield from _inlines(source, place[0] + 1, place[0] + 1 + len(words))


@lru_cache(maxsize=CACHED_TEXTS)
def spans(source: str) -> tuple[Span, ...]:
    """The blocks, and the formulas, roles and links in their words. Code holds none.

    >>> [(span.kind, span.target) for span in spans("(a)=\\n# See {num}`b`, not `` {num}`c` ``")]
    [('anchor', 'a'), ('heading', ''), ('role', 'b')]
    """
    found = []
    for block in _parsed(source):
        has_words = block.kind in ("paragraph", "heading", "head")
        found += [block, *(_inlines(source, block.start, block.end) if has_words else ())]
    return tuple(found)


def rewritten(source: str, rewrite: Callable[[Span], str | None]) -> str:
    """Replace each outermost construct for which `rewrite` returns text, and keep the rest to the letter."""
    pieces, done = [], 0
    for span in spans(source):
        if span.start >= done and (text := rewrite(span)) is not None:
            pieces += [source[done : span.start], text]
            done = span.end
    return "".join([*pieces, source[done:]])


def blocks(source: str, start: int = 0) -> Iterator[str | Span]:
    """The outermost directives from `start` on, and the prose between them.

    >>> prose, hint = blocks("Try.\\n\\n:::{hint}\\nCount.\\n:::")
    >>> prose, hint.name, hint.text
    ('Try.', 'hint', 'Count.')
    """
    done = start
    for span in outline(source, "directive"):
        if span.start >= done:
            yield from filter(None, [source[done : span.start].strip("\n"), span])
            done = span.end
    yield from filter(None, [source[done:].strip("\n")])
