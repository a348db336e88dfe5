"""An edition's slides/ folder, which holds all that its decks need and can be copied alone."""

import json
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from glmbook.notebook.rendering import render
from glmbook.notebook.translation import translate
from glmbook.publish.assets import FONTS, MATHJAX_STANDALONE, REVEAL
from glmbook.publish.files import write_atomically

CONTENTS = Path("assets/contents.json")
_STATIC = Path(__file__).with_name("static")
ASSETS = {
    "deck.css": _STATIC / "deck.css",
    "deck.js": _STATIC / "deck.js",
    "reveal.css": REVEAL / "dist/reveal.css",
    "reveal.js": REVEAL / "dist/reveal.js",
    "notes.js": REVEAL / "plugin/notes/notes.js",
    "reveal-licence.txt": REVEAL / "LICENSE",
    "tex-svg-full.js": MATHJAX_STANDALONE,
    "font-licence.txt": FONTS / "LICENSE.txt",
} | {f"SourceSansPro-{cut}.ttf": FONTS / f"SourceSansPro-{cut}.ttf" for cut in ("Regular", "It", "Semibold")}


@dataclass(frozen=True)
class Listed:
    """A deck as the index lists it."""

    name: str
    kicker: str
    title: str
    slides: int
    minutes: float


@dataclass(frozen=True)
class Contents:
    """What the last build put in the folder: decks, and figure labels by chapter."""

    book: str
    decks: list[Listed]
    figures: dict[str, list[str]]

    def files(self) -> set[str]:
        """The names of the decks, their handouts and the figures."""
        decks = {f"{deck.name}.{suffix}" for deck in self.decks for suffix in ("html", "pdf")}
        labels = [label for chapter in self.figures.values() for label in chapter]
        return decks | {f"figures/{label}.{suffix}" for label in labels for suffix in ("svg", "pdf")}


def prepare(folder: Path) -> None:
    """Make the folder, with the scripts, styles and fonts."""
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    for name, source in ASSETS.items():
        write_atomically(folder / "assets" / name, source.read_bytes())


def contents(folder: Path) -> Contents:
    """The record of the last build."""
    stored = json.loads((folder / CONTENTS).read_text(encoding="utf-8"))
    return Contents(stored["book"], [Listed(**deck) for deck in stored["decks"]], stored["figures"])


def record(folder: Path, new: Contents) -> None:
    """Store the new record, and remove what an earlier build made and this one did not."""
    if (folder / CONTENTS).exists():
        for name in contents(folder).files() - new.files():
            (folder / name).unlink(missing_ok=True)
    write_atomically(folder / CONTENTS, json.dumps(asdict(new)))


def write_page(path: Path, template: str, lang: str, **values: object) -> None:
    """Fill in a template in one language."""
    page = render(template, "glmbook.publish.slides", lang=lang, tr=partial(translate, lang=lang), **values)
    write_atomically(path, page)


def write_index(folder: Path, lang: str) -> None:
    """List the decks and figures, with links to the PDFs that exist."""
    write_page(
        folder / "index.html",
        "index.html",
        lang,
        contents=contents(folder),
        exists=lambda name: (folder / name).exists(),
    )
