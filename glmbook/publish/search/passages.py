"""The words of a page's HTML, paragraph by paragraph."""

from collections.abc import Iterator

from bs4.element import NavigableString, Tag

# A search must not give away a hint or an answer, and the controls and bare numbers would only be noise.
UNREAD = (
    "script, style, [hidden], .glm-fold, .exercise-fold, .exercise-entry, .exercise-done, .exercise-level, "
    ".glm-slider, .output, td.num, .toctree-wrapper, .section-number, .exercise-number, [data-progress]"
)
PARAGRAPHS = {"p", "figcaption", "caption", "tr", "dt", "pre", "label", "h1", "h2", "h3", "h4"}


def _is_displayed(element: Tag) -> bool:
    return element.name == "div" and "math" in element.get_attribute_list("class")


def inline(formula: Tag) -> str:
    """A displayed formula without its number, as one that stands in the text."""
    tex = formula.contents[-1].text.strip().removeprefix(r"\[").removesuffix(r"\]")
    return rf"\({tex}\)"


class Reader:
    """Reads the parts of one page. Formulas keep their TeX."""

    def __init__(self, page: Tag) -> None:
        self._unread = {id(tag) for tag in page.select(UNREAD)}

    def words(self, element: Tag) -> str:
        """An element's text on one line, with the displayed formula that may end its sentence."""
        following = element.find_next_sibling()
        ending = [" ", inline(following)] if following and _is_displayed(following) else []
        return " ".join("".join([*self._strings(element), *ending]).split())

    def paragraphs(self, element: Tag, apart: set[int]) -> Iterator[Tag]:
        """The paragraphs in an element, but for those in the elements whose `id()` is in `apart`."""
        if element.name in PARAGRAPHS:
            yield element
            return
        for child in element.children:
            if isinstance(child, Tag) and id(child) not in self._unread and id(child) not in apart:
                yield from self.paragraphs(child, apart)

    def _strings(self, element: Tag) -> Iterator[str]:
        for child in element.children:
            if type(child) is NavigableString:
                yield child
            elif isinstance(child, Tag) and id(child) not in self._unread:
                yield from [inline(child)] if _is_displayed(child) else self._strings(child)
                if child.name in ("td", "th", "br"):
                    yield " "
