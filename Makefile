PYTHON ?= python3
PINS := upgrade
BIN := .venv/bin
FLOORS := _build/floors
PYTEST := -m pytest --numprocesses=logical --maxprocesses=4

.PHONY: book test test-floors constraints check-constraints notebook-diffs pyodide

book: .venv/installed-book notebook-diffs
	$(BIN)/glmbook build

test: .venv/installed-test notebook-diffs
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python $(PYTEST)

# The tests never download Pyodide. This fetches their copy, through npm and pip.
pyodide: .venv/installed-test
	$(BIN)/python .ci/pyodide.py _build/pyodide

# Test lib and glmbook.notebook on the oldest NumPy, SciPy, pandas, matplotlib and formulaic.
test-floors: $(FLOORS)/installed
	$(FLOORS)/bin/python $(PYTEST) -m "not browser" lib glmbook/notebook tests/lib tests/notebook

# Pin the newest versions that pyproject.toml allows and that every supported machine has wheels for.
# With PINS=add, move only the pins that must move.
constraints: _build/pins/installed
	_build/pins/bin/python tools/pins.py $(PINS)

check-constraints: _build/pins/installed
	_build/pins/bin/python tools/pins.py check

notebook-diffs:
	-@if [ -e .git ]; then git config diff.notebook.textconv "$(PYTHON) tools/notebook_text.py"; fi

$(BIN)/pip:
	$(PYTHON) -m venv .venv

# Playwright's Node.js compiles Python for the page. Without it the book is built with no Run buttons.
.venv/installed-book: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	-$(BIN)/pip install --quiet --constraint constraints.txt --only-binary :all: playwright
	touch $@

.venv/installed-test: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[test]'
	touch $@ .venv/installed-book

# What floors.txt does not pin itself keeps its pin from constraints.txt. The project is installed for its entry point.
$(FLOORS)/installed: tools/floors.txt constraints.txt
	$(PYTHON) -m venv --clear $(FLOORS)
	awk -F== 'NR == FNR { if (NF > 1) floor[$$1]; next } !($$1 in floor)' $^ > $(FLOORS)/constraints.txt
	$(FLOORS)/bin/pip install --quiet --only-binary :all: --constraint $(FLOORS)/constraints.txt --requirement $<
	$(FLOORS)/bin/pip install --quiet --no-deps --editable .
	touch $@

# Apart from .venv, which cannot be made while the pins are at odds with pyproject.toml.
_build/pins/installed:
	$(PYTHON) -m venv --clear _build/pins
	_build/pins/bin/pip install --quiet 'uv>=0.14,<0.15'
	touch $@
