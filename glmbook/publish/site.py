"""Build the editions side by side into one site, and serve it."""

import shutil
import sys
from collections.abc import Sequence
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from glmbook.notebook.book import BOOK, LANGUAGES, BookError, listed_pages
from glmbook.notebook.rendering import render
from glmbook.publish import processes
from glmbook.publish.files import write_atomically
from glmbook.publish.running.runtime import FOLDER, bring_python

SITE = Path("_build/site")
MARK = ".glmbook"


def claim(out: Path) -> None:
    """Mark a folder as the site's, unless that would put someone's own files in harm's way."""
    taken = [name for name in ("index.html", FOLDER, *LANGUAGES) if (out / name).exists()]
    if taken and not (out / MARK).exists():
        raise BookError(
            f"{out / taken[0]} was not made by glmbook and would be overwritten. Choose another folder."
        )
    out.mkdir(parents=True, exist_ok=True)
    (out / MARK).touch()


def build(
    out: Path = SITE, languages: Sequence[str] = LANGUAGES, *, book: Path = BOOK, only: Sequence[Path] = ()
) -> None:
    """Build the site in `out`, each edition in a process of its own."""
    if missing := [page.name for page in only or listed_pages(book) if not page.exists()]:
        raise BookError(f"_toc.yml lists pages that do not exist: {', '.join(missing)}.")
    claim(out)
    editions = [lang for lang in LANGUAGES if lang in languages or (out / lang / "index.html").exists()]
    settings = {"glmbook_editions": editions, "glmbook_has_python": bring_python(out)}
    progress = dict.fromkeys(languages, "starting")

    def show_step(step: dict[str, str]) -> None:
        progress.update(step)
        _show("   ".join(f"{lang}: {page}" for lang, page in progress.items()))

    try:
        jobs = processes.side_by_side(
            [partial(_build_edition, lang, out / lang, book, only, settings) for lang in languages], show_step
        )
    finally:
        _show("")
    errors = [error for job in jobs if (error := job.exception())]
    for error in errors:
        if not isinstance(error, BookError):
            raise error
    if errors:
        raise BookError("\n".join(dict.fromkeys(map(str, errors))))
    write_atomically(out / "index.html", render("landing.html", "glmbook.publish", languages=editions))


def _build_edition(
    lang: str, out: Path, book: Path, only: Sequence[Path], settings: dict[str, object]
) -> None:
    from glmbook.publish.sphinx_run import run_sphinx  # Only the workers pay for importing Sphinx.

    pages = [page.stem for page in sorted(only or listed_pages(book))]

    def report(page: str) -> None:
        processes.report({lang: f"{pages.index(page) + 1}/{len(pages)} {page}"})

    run_sphinx(lang, out, book=book, only=only, overrides=settings, report=report)


def _show(line: str) -> None:
    """Keep one line up to date on a terminal; write line after line to a log."""
    if sys.stderr.isatty():
        width = shutil.get_terminal_size().columns - 1
        print(f"\r{line[:width]:<{width}}\r", end="", file=sys.stderr, flush=True)
    elif line:
        print(line, file=sys.stderr, flush=True)


def server(site: Path, port: int) -> ThreadingHTTPServer:
    """A server for the site that only this machine can reach."""
    try:
        return ThreadingHTTPServer(("127.0.0.1", port), partial(SimpleHTTPRequestHandler, directory=site))
    except (OSError, OverflowError) as error:
        raise BookError(f"Cannot serve on port {port}: {error}. Choose another with --port.") from None
