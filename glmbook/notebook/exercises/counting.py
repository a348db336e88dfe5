"""What is numbered, and how: the one rule of the site, the printed book, notebooks and sheets."""

from collections import Counter

NUMBERED = ("definition", "theorem", "example", "figure", "table", "exercise")
CAPTION_KINDS = {"fig": "figure", "tab": "table"}

Number = tuple[int, ...]


def dotted(number: Number) -> str:
    """A number as it is printed."""
    return ".".join(map(str, number))


class Counting:
    """Hands out the numbers of one page in reading order.

    >>> page = Counting(7)
    >>> page.section(2), page.section(3), page.block("figure"), page.section(2), page.block("figure")
    ((7, 1), (7, 1, 1), (7, 1), (7, 2), (7, 2))
    """

    def __init__(self, chapter: int | None) -> None:
        self._prefix = (chapter,) if chapter else ()
        self._sections: list[int] = []
        self._counts: Counter[str] = Counter()

    def section(self, depth: int) -> Number:
        """The number of the next heading with this many hashes; front and back matter have none."""
        self._sections = [*self._sections, *[0] * depth][: depth - 1]
        if self._sections:
            self._sections[-1] += 1
        return self._prefix and (*self._prefix, *self._sections)

    def block(self, kind: str) -> Number:
        """The number of the next equation, figure, theorem and so on."""
        self._counts[kind] += 1
        return (*self._prefix, self._counts[kind])
