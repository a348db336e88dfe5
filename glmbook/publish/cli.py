"""The `glmbook` command."""

import errno
import os
import signal
import sys
import traceback
from argparse import ArgumentParser
from collections.abc import Sequence
from pkgutil import resolve_name

# name: ("module:function", help). The function adds its options to a parser and returns the action to
# call with them. Only the chosen command's module is imported.
COMMANDS = {
    "build": ("glmbook.publish.commands:build", "build the site in both languages"),
    "serve": ("glmbook.publish.commands:serve", "build the site if needed, and serve it on this machine"),
    "refresh": ("glmbook.publish.commands:refresh", "run pages in English and store their outputs for nbval"),
    "check": ("glmbook.publish.commands:check", "check language pairs, labels, values and translations"),
    "lab": ("glmbook.publish.student.commands:lab", "write the student notebooks and open JupyterLab"),
    "sheets": ("glmbook.publish.student.commands:sheets", "write an exercise sheet, its notebook and key"),
    "pdf": ("glmbook.publish.printing.command:pdf", "make the printed book and the slide handouts"),
    "check-deck": ("glmbook.publish.slides.command:check_deck", "measure built decks in a browser"),
}
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
INTERRUPTED = 128 + signal.SIGINT


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    # Ctrl-C is noted, because an import that it cuts short may turn it into any other error.
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    handler = signal.signal(signal.SIGINT, interrupt)
    try:
        _run(sys.argv[1:] if arguments is None else arguments)
    except (Exception, KeyboardInterrupt) as error:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        print(f"glmbook: {'Interrupted.' if interrupted else _explained(error)}", file=sys.stderr)
        return INTERRUPTED if interrupted else 1
    finally:
        if not interrupted:
            signal.signal(signal.SIGINT, handler)
    return 0


def _explained(error: BaseException) -> str:
    """What to tell the user. An error that is a bug in glmbook is raised again."""
    from glmbook.notebook.book import BookError  # Slow to load, so not before Ctrl-C is taken care of.

    # Sphinx, TeX, the kernel and the browser each pass a full disk on in the words of an error of their own.
    story = "".join(traceback.format_exception(error)).lower()
    for reason in map(os.strerror, NO_ROOM):
        if reason.lower() in story:
            target = isinstance(error, OSError) and (error.filename2 or error.filename)
            where = f" for {target}" if target else ""
            return f"There is no room{where} ({reason}). Free some space, and run the command again."
    if isinstance(error, BookError | OSError):
        return str(error)
    raise error


def _run(arguments: Sequence[str]) -> None:
    parser = ArgumentParser(
        prog="glmbook", description="A textbook on generalized linear and hierarchical models."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, (target, summary) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name in arguments[:1]:
            command.set_defaults(action=resolve_name(target)(command))
    options = parser.parse_args(arguments)
    options.action(options)
