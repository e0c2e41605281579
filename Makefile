PYTHON ?= python3
VENV ?= .venv
SITE ?= build/site
BIN := $(VENV)/bin
# The workers fill the cores, so BLAS's own threads would only spin.
PYTEST := OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --dist worksteal
KERNEL := $(wildcard miml_core/neighbors/distances/matching.c)
RECENT := import sys; sys.exit(sys.version_info < (3, 11))

.PHONY: run test test-slow test-more-sets lint docs benchmark check-downloads

run: $(VENV)/.app
	$(BIN)/miml app $(ARGS)

test: $(VENV)/.dev
	$(PYTEST) -m "not slow" $(ARGS)

test-slow: $(VENV)/.dev
	$(PYTEST) -m "slow and not more_sets" $(ARGS)

test-more-sets: $(VENV)/.dev
	$(PYTEST) -m more_sets $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.dev
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir docs --doctree-dir build/doctrees . $(SITE)
	cp $(SITE)/README.html $(SITE)/index.html
	$(BIN)/miml lesson --html $(SITE)/lesson.html
	@echo Open $(SITE)/index.html

benchmark: $(VENV)/.dev
	$(BIN)/python -m benchmarks $(ARGS)

check-downloads: $(VENV)/.app
	$(BIN)/python -m tests.datasets.check_downloads

# A failed try can leave an environment without pip, or with too old a Python. So each install
# checks the environment first, and sets it up again if it is of no use.
define install
@$(BIN)/python -c 'import pip; $(RECENT)' 2>/dev/null || { \
  $(PYTHON) -c '$(RECENT)' || { \
    echo "MIML Explorer needs Python 3.11 or later, and $(PYTHON) is older or missing." \
      "Install one and name it, as in: make run PYTHON=python3.12" >&2; exit 1; }; \
  if [ -f $(VENV)/pyvenv.cfg ]; then rm -f $(BIN)/python* $(VENV)/.app $(VENV)/.dev; fi; \
  $(PYTHON) -m venv $(VENV) || { \
    echo "$(PYTHON) could not set up $(VENV) with pip. On Debian or Ubuntu, run:" \
      "sudo apt install python3-venv. Then run make again." >&2; exit 1; }; }
@echo Installing into $(VENV)
@$(BIN)/python -m pip install --editable "$(PROJECT)" || { \
  echo "The packages could not be installed: see pip's message above." \
    "Check your connection, then run make again." >&2; exit 1; }
endef

# No recipe: if the interpreter has gone, as after an upgrade, the install runs again.
$(BIN)/python:

$(VENV)/.app: PROJECT := .
$(VENV)/.app: requirements.txt pyproject.toml $(KERNEL) $(BIN)/python
	$(install)
	touch $@

$(VENV)/.dev: PROJECT := .[dev,dask]
$(VENV)/.dev: requirements.txt pyproject.toml $(KERNEL) $(BIN)/python
	$(install)
	touch $@ $(VENV)/.app
