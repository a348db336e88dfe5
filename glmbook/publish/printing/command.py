"""The command `glmbook pdf`."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from glmbook.notebook.book import BOOK, LANGUAGES
from glmbook.publish import commands, site
from glmbook.publish.printing.typesetting import print_handouts, require_tex, typeset
from glmbook.publish.processes import side_by_side
from glmbook.publish.slides.browser import chromium, require_playwright


def print_books(
    out: Path, languages: Sequence[str] = LANGUAGES, *, book: Path = BOOK, only: Sequence[Path] = ()
) -> list[str]:
    """Write OUT/LANG/book.pdf, each edition in a process of its own, and return what mars the pages."""
    require_tex()
    site.claim(out)
    jobs = side_by_side([partial(typeset, lang, out / lang / "book.pdf", book, only) for lang in languages])
    done = zip(languages, jobs, strict=True)
    return [f"{lang}/book.pdf, {fault}" for lang, job in done for fault in job.result()]


def pdf(parser: ArgumentParser) -> commands.Action:
    """Make the printed book and the handouts, and a site that links to them."""
    commands.add_site_options(parser)

    def run(options: Namespace) -> None:
        out, languages, only = commands.site_options(options)
        require_playwright()
        print("Typesetting the book", file=sys.stderr, flush=True)
        faults = print_books(out, languages, book=options.book, only=only)
        site.build(out, languages, book=options.book, only=only)
        for lang in languages:
            print(f"The book is in {out / lang / 'book.pdf'}", flush=True)
        with chromium() as browser:
            for lang in languages:
                print_handouts(browser, out / lang / "slides", lang)
                print(f"The handouts are in {out / lang / 'slides'}")
        commands.stop_for(faults)

    return run
