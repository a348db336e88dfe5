"""Write constraints.txt, or check that it gives wheels on every supported Python and platform.

Both need only the package index, since uv can resolve for a machine other than the one it runs on.
"""

import os
import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from itertools import product
from pathlib import Path

ROOT = Path(__file__).parents[1]
CONSTRAINTS = ROOT / "constraints.txt"

# docs/building.md names the same. 3.11.2 is the Python of Debian 12.
PYTHONS = ("3.11.2", "3.12", "3.13", "3.14")
# No release of NumPy has wheels for both 3.11 and this one, so a few packages are pinned twice.
NEWEST_PYTHON = "3.15"
PLATFORMS = (
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
    "x86_64-pc-windows-msvc",
)
OLDEST_MACOS = "13.0"
# A version that one platform forces can upset another, which has then to be resolved again.
MOST_ROUNDS = 4

Pins = dict[str, str]


def parse(text: str) -> Pins:
    """Each package's version, leaving out the pins that are for the newest Python alone."""
    lines = (line for line in text.splitlines() if "==" in line and ">=" not in line)
    return dict(line.partition(";")[0].strip().split("==") for line in lines)


def resolve(python: str, platform: str, *options: str | Path, preferred: Pins) -> Pins:
    """The wheels of the project and its test extra, at the preferred versions wherever those will do."""
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "pins.txt")
        result.write_text("".join(f"{name}=={version}\n" for name, version in preferred.items()))
        uv = subprocess.run(
            [
                *(sys.executable, "-m", "uv", "pip", "compile", ROOT / "pyproject.toml", "--extra=test"),
                *(f"--python-version={python}", f"--python-platform={platform}", "--only-binary=:all:"),
                *(f"--python={sys.executable}", "--no-python-downloads"),
                *("--quiet", "--no-header", "--no-annotate", f"--output-file={result}", *options),
            ],
            env={**os.environ, "MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS},
        )
        if uv.returncode:
            sys.exit(f"The packages do not resolve to wheels for Python {python} on {platform}.")
        return parse(result.read_text())


def common_pins(pythons: tuple[str, ...], preferred: Pins) -> Pins:
    """One version of each package, which serves all these Pythons on every platform."""
    for _ in range(MOST_ROUNDS):
        needed: Pins = {}
        for python, platform in product(pythons, PLATFORMS):
            needed |= resolve(python, platform, preferred=preferred | needed)
        if needed == preferred:
            return needed
        preferred = needed
    sys.exit(f"No one set of versions has wheels for Python {', '.join(pythons)} on every platform.")


def write(preferred: Pins) -> None:
    """Pin every package that any supported machine needs."""
    older = common_pins(PYTHONS, preferred)
    newest = common_pins((NEWEST_PYTHON,), older)
    lines = ["# Written by tools/pins.py."]
    for name, version in sorted((newest | older).items()):
        if newest.get(name, version) == version:
            lines.append(f"{name}=={version}")
        else:
            lines.append(f'{name}=={version}; python_version < "{NEWEST_PYTHON}"')
            lines.append(f'{name}=={newest[name]}; python_version >= "{NEWEST_PYTHON}"')
    CONSTRAINTS.write_text("\n".join([*lines, ""]), newline="\n")


def check() -> None:
    """Exit with the reason if a pin has no wheel, or a package no pin."""
    pinned = parse(CONSTRAINTS.read_text())
    for python, platform in product((*PYTHONS, NEWEST_PYTHON), PLATFORMS):
        needed = resolve(python, platform, "--constraints", CONSTRAINTS, preferred={})
        if loose := ", ".join(sorted(needed.keys() - pinned.keys())):
            sys.exit(f"constraints.txt has no pin for {loose}. Run `make constraints PINS=add`.")


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument(
        "action",
        choices=["upgrade", "add", "check"],
        help="upgrade pins the newest versions; add follows pyproject.toml and moves only the pins that it must",
    )
    action = parser.parse_args().action
    if action != "check":
        write(parse(CONSTRAINTS.read_text()) if action == "add" else {})
    check()
