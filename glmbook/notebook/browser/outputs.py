"""What a cell shows, as messages to the page."""

import io
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from numbers import Real
from typing import Any

from glmbook.notebook.mathematics import for_mathjax
from glmbook.notebook.rendering import Bundle, Shown
from glmbook.notebook.reports import BUNDLES
from glmbook.notebook.session import FLOAT_FORMAT
from glmbook.notebook.translation import tr

Message = dict[str, Any]

# An endless loop that prints must not bury the page before the reader can stop it.
MOST_MESSAGES = 2000
MOST_CHARACTERS = 50_000


def plain(value: object) -> str:
    """A value as a notebook prints it.

    >>> plain({"odds": (38 / 261, 2)})
    "{'odds': (0.145594, 2)}"
    """
    if type(value) is float:
        return FLOAT_FORMAT % value
    if type(value) is list:
        return f"[{', '.join(map(plain, value))}]"
    if type(value) is tuple:
        return f"({', '.join(map(plain, value))}{',' * (len(value) == 1)})"
    if type(value) is dict:
        return "{" + ", ".join(f"{plain(key)}: {plain(item)}" for key, item in value.items()) + "}"
    return repr(value)


def _bundle(value: object) -> Bundle:
    if isinstance(value, Shown):
        return value.bundle
    if (figures := sys.modules.get("matplotlib.figure")) and isinstance(value, figures.Figure):
        from glmbook.notebook.figures import figure_bundle

        sys.modules["matplotlib._pylab_helpers"].Gcf.destroy_fig(value)
        return figure_bundle(value)
    for kind, bundle in BUNDLES.items():
        if isinstance(value, kind):
            return bundle(value)
    return {"text/plain": plain(value)[:MOST_CHARACTERS]}


class _Stream(io.TextIOBase):
    def __init__(self, send: Callable[[str], None]) -> None:
        self._send = send

    def write(self, text: str) -> int:
        self._send(text[:MOST_CHARACTERS])
        return len(text)


class Outputs:
    """Sends the page what the running cell prints and shows."""

    def __init__(self, send: Callable[[Message], None]) -> None:
        self._send, self._is_silent, self._count = send, False, 0

    def send(self, message: Message) -> None:
        """Pass a message on, unless it comes from a cell that only runs for another's sake."""
        if self._is_silent:
            return
        self._count += 1
        if self._count <= MOST_MESSAGES:
            self._send(message)
        elif self._count == MOST_MESSAGES + 1:
            self._send({"bundle": {"text/plain": tr("The rest of the output is left out.")}})

    def show(self, bundle: Bundle) -> None:
        """An output in its several formats."""
        html = {"text/html": for_mathjax(str(bundle["text/html"]))} if "text/html" in bundle else {}
        self.send({"bundle": {**bundle, **html}})

    def display(self, *values: object) -> None:
        """Show values as if each stood last in a cell."""
        for value in values:
            if value is not None and not self._is_silent:
                self.show(_bundle(value))

    def show_figures(self) -> None:
        """Show and close the figures that pyplot has open."""
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            try:
                self.display(*map(pyplot.figure, pyplot.get_fignums()))
            finally:
                pyplot.close("all")

    def finish(self, bound: Mapping[str, object]) -> None:
        """A cell that has shown nothing tells what it has made, since a worked solution only assigns."""
        if not self._count:
            numbers = {name: value for name, value in bound.items() if isinstance(value, Real)}
            lines = (
                f"{name} = {FLOAT_FORMAT % v if isinstance(v, float) else v}" for name, v in numbers.items()
            )
            self._send(
                {"numbers": "\n".join(lines), "names": [name for name in bound if name not in numbers]}
            )

    def fail(self, error: Mapping[str, str]) -> None:
        """End a run with an error, which is sent however much came before it."""
        with self.silenced():
            self.show_figures()
        self._send({"error": error})

    @contextmanager
    def of_a_run(self) -> Iterator[None]:
        """Catch what is printed within a block."""
        self._count = 0
        stream: Any = _Stream(lambda text: self.send({"printed": text}))
        with redirect_stdout(stream), redirect_stderr(stream):
            yield

    @contextmanager
    def silenced(self) -> Iterator[None]:
        """Show nothing within a block."""
        self._is_silent = True
        try:
            yield
        finally:
            self._is_silent = False
