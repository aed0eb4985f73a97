PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
FOLDERS = cli compiler equations grammar runtime

.PHONY: demo test test-slow lint bench catalogue

demo: $(VENV)/installed
	$(BIN)/eqc train mlp

test: $(VENV)/installed-dev
	$(BIN)/pytest -n auto -m "not slow" --durations=15

test-slow: $(VENV)/installed-dev
	$(BIN)/pytest -n auto -m slow --durations=25

lint: $(VENV)/installed-dev build/tree
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p eqc
	PYTHONPATH=build/tree $(BIN)/lint-imports --no-cache

# The peers have an environment of their own. WORKLOADS="gru gat" races only those, and JOBS="gpt-train" likewise.
PEERS ?= build/peers
bench: $(VENV)/installed $(PEERS)/installed
ifneq ($(if $(JOBS),$(WORKLOADS),all),)
	$(BIN)/python benchmarks/race.py --peer-python $(PEERS)/bin/python $(WORKLOADS)
endif
ifneq ($(if $(WORKLOADS),$(JOBS),all),)
	$(BIN)/python benchmarks/large.py --peer-python $(PEERS)/bin/python $(JOBS)
endif

$(PEERS)/installed:
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet torch==2.13.0 jax optax scipy
	touch $@

catalogue: $(VENV)/installed
	$(BIN)/python docs/catalogue.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ $(VENV)/installed

# mypy and import-linter need the folders under one real package.
build/tree:
	mkdir -p $@/eqc
	for path in api/*.py $(FOLDERS); do ln -s ../../../$$path $@/eqc/; done
