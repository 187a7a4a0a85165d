PYTHON ?= python3
UV ?= uv
BIN := .venv/bin
STAMP := .venv/installed

.PHONY: book lab test data benchmark error-rates lint install lock

book: $(STAMP)
	$(BIN)/survutil build

# The setting makes a .py chapter open as a notebook, in this environment alone.
lab: $(STAMP)
	$(BIN)/jupytext-config --settings-file .venv/etc/jupyter/labconfig/default_setting_overrides.json \
		set-default-viewer python
	$(BIN)/jupyter lab notebooks/lung.py --ServerApp.root_dir=.

# Many tests start with an empty cache, and would each compile the numba code again.
test: $(STAMP)
	NUMBA_CACHE_DIR=$(CURDIR)/.venv/numba $(BIN)/pytest -n 2 --dist worksteal

data: $(STAMP)
	$(BIN)/survutil fetch

benchmark: $(STAMP)
	$(BIN)/python -m benchmarks

# This carries on from runs/error-rates.jsonl if it was stopped.
error-rates: $(STAMP)
	$(BIN)/python -m benchmarks.error_rates

lint: $(STAMP)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(STAMP)

lock:
	$(UV) pip compile pyproject.toml --quiet --output-file requirements.txt --all-extras --universal \
		--python-version 3.11 --generate-hashes --no-annotate --custom-compile-command "make lock"

# The stamp is a copy of the pins, so .venv is remade when they change and not when they are touched.
$(STAMP): requirements.txt
	@cmp -s requirements.txt $@ || { set -ex; \
		$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed")'; \
		$(PYTHON) -m venv --clear .venv; \
		$(BIN)/pip install --quiet --disable-pip-version-check --require-hashes --no-deps -r requirements.txt; \
		$(BIN)/pip install --quiet --disable-pip-version-check --no-deps --no-build-isolation -e .; }
	@cp requirements.txt $@
