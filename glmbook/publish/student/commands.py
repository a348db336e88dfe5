"""The commands lab and sheets. Neither ever overwrites a file."""

import os
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from glmbook.notebook.book import LANGUAGES, BookError, all_pages, chapter_number
from glmbook.notebook.cells import as_json, stored_cells
from glmbook.notebook.exercises.chapter import exercises
from glmbook.notebook.exercises.counting import Counting, dotted
from glmbook.notebook.exercises.targets import Targets
from glmbook.publish.commands import Action, add_book
from glmbook.publish.files import create_together
from glmbook.publish.student.notebooks import stored_edition, student_notebook
from glmbook.publish.student.sheets import Item, items, printable, sheet_notebook


def _chapters(book: Path) -> dict[int, Path]:
    chapters = {number: page for page in all_pages(book) if (number := chapter_number(page))}
    if not chapters:
        raise BookError(f"There are no chapters in {book / 'chapters'}.")
    return chapters


def lab(parser: ArgumentParser) -> Action:
    """Write the student notebooks and open JupyterLab."""
    parser.add_argument(
        "folder", nargs="?", type=Path, metavar="DIR", help="default: glmbook-da or glmbook-en"
    )
    parser.add_argument("--lang", choices=LANGUAGES, required=True)
    parser.add_argument("--no-open", action="store_true", help="only write the notebooks")
    add_book(parser)

    def run(options: Namespace) -> None:
        folder = options.folder or Path(f"glmbook-{options.lang}")
        targets, chapters = Targets(options.book, options.lang), _chapters(options.book).values()
        missing = [page for page in chapters if not os.path.lexists(folder / page.name)]
        for page in missing:
            notebook = student_notebook(stored_edition(page, options.lang), page.stem, targets)
            create_together({folder / page.name: as_json(notebook)})
        print(
            f"{folder}: {len(missing)} notebooks written, {len(chapters) - len(missing)} left as they were."
        )
        if len(missing) < len(chapters):
            print("For a fresh copy, or the other language, rename the notebook or choose another folder.")
        if not options.no_open:
            from jupyterlab.labapp import LabApp

            os.environ["GLMBOOK_BOOK"] = str(options.book.resolve())
            LabApp.launch_instance(argv=[f"--ServerApp.root_dir={folder.resolve()}"])  # type: ignore[no-untyped-call]

    return run


def _listed(text: str) -> list[str]:
    return re.sub(r"\s*[-–]\s*", "-", text).replace(",", " ").split()


def _in_chapters(text: str, chapters: dict[int, Path]) -> Iterator[int]:
    for part in _listed(text) or [text]:
        ends = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", part)
        if not ends or (first := int(ends[1])) > (last := int(ends[2] or first)):
            raise BookError(f"--chapters takes numbers and rising ranges, like 3,7-9, not {part!r}.")
        for number in range(first, last + 1):
            if number not in chapters:
                raise BookError(
                    f"There is no chapter {number}; they run from {min(chapters)} to {max(chapters)}."
                )
            yield number


def _labels(chapter: int, page: Path, lang: str) -> dict[str, str]:
    counting = Counting(chapter)
    return {dotted(counting.block("exercise")): one.label for one in exercises(stored_cells(page), lang)}


def _chosen(options: Namespace) -> list[tuple[Path, str, str]]:
    """The page, label and number of each exercise asked for, in the order asked."""
    chapters = _chapters(options.book)
    chosen = []
    if options.chapters is not None:
        for chapter in _in_chapters(options.chapters, chapters):
            labels = _labels(chapter, chapters[chapter], options.lang)
            chosen += [(chapters[chapter], label, number) for number, label in labels.items()]
    for number in _listed(options.exercises or ""):
        if not re.fullmatch(r"\d+\.\d+", number):
            raise BookError(f"--exercises takes numbers like 7.2,8.1, not {number!r}.")
        (chapter,) = _in_chapters(number.partition(".")[0], chapters)
        if number not in (labels := _labels(chapter, chapters[chapter], options.lang)):
            raise BookError(f"There is no exercise {number}; chapter {chapter} has {len(labels)}.")
        chosen.append((chapters[chapter], labels[number], number))
    if not chosen:
        raise BookError("That chooses no exercises.")
    return list(dict.fromkeys(chosen))


def sheets(parser: ArgumentParser) -> Action:
    """Write a sheet, its notebook and its key."""
    choice = parser.add_mutually_exclusive_group(required=True)
    choice.add_argument("--chapters", metavar="7-9", help="all the exercises of these chapters")
    choice.add_argument("--exercises", metavar="7.2,8.1", help="these exercises, in this order")
    parser.add_argument("--lang", choices=LANGUAGES, required=True)
    parser.add_argument(
        "--seed", type=int, metavar="N", help="draw fresh numbers where an exercise allows it"
    )
    parser.add_argument("--out", type=Path, default=Path("sheets"), metavar="DIR", help="default: sheets")
    add_book(parser)

    def run(options: Namespace) -> None:
        lang, seed, chosen = options.lang, options.seed, _chosen(options)
        asked = "_".join(_listed(options.chapters or options.exercises))[:80]
        name = f"sheet-{asked}-{lang}" + ("" if seed is None else f"-seed{seed}")
        paths = [options.out / file for file in (f"{name}.html", f"{name}.ipynb", f"keys/{name}-key.html")]
        if taken := [path for path in paths if os.path.lexists(path)]:
            raise BookError(f"{taken[0]} exists, so nothing was written. Move it, or choose another --out.")
        made: dict[str, Item] = {}
        for page in dict.fromkeys(page for page, _, _ in chosen):
            numbers = {label: number for source, label, number in chosen if source == page}
            made |= {item.number: item for item in items(page, numbers, lang, seed)}
        sheet, targets = [made[number] for _, _, number in chosen], Targets(options.book, lang)
        texts = [
            printable(sheet, targets, seed, key=False),
            sheet_notebook(sheet, targets, seed),
            printable(sheet, targets, seed, key=True),
        ]
        create_together(dict(zip(paths, texts, strict=True)))
        for role, path in zip(("Sheet", "Notebook", "Key"), paths, strict=True):
            print(f"{role}: {path}")
        if seed is not None:
            fresh = [item.number for item in sheet if item.drawn]
            print(f"Fresh numbers in: {', '.join(fresh) or 'none of these exercises'}")

    return run
