"""The command `glmbook check-deck`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from glmbook.notebook.book import BookError
from glmbook.publish.commands import Action, stop_for
from glmbook.publish.slides.browser import chromium
from glmbook.publish.slides.inspection import inspect_deck


def check_deck(parser: ArgumentParser) -> Action:
    """Measure built decks in a browser."""
    parser.add_argument("decks", nargs="+", type=Path, metavar="DECK", help="a built deck's HTML file")
    parser.add_argument(
        "--sheets", type=Path, metavar="DIR", help="write a picture of all slides as DIR/LANG-DECK-slides.png"
    )

    def run(options: Namespace) -> None:
        for deck in options.decks:
            if not deck.is_file() or b'class="reveal"' not in deck.read_bytes():
                raise BookError(f"{deck} is not a built deck. They are in SITE/LANG/slides/.")
        faults = []
        with chromium() as browser:
            for deck in options.decks:
                name = f"{deck.resolve().parent.parent.name}-{deck.stem}"
                sheet = options.sheets and options.sheets / f"{name}-slides.png"
                faults += [f"{name}: {fault}" for fault in inspect_deck(browser, deck, sheet)]
        stop_for(faults)
        print(f"No faults in {', '.join(map(str, options.decks))}.")

    return run
