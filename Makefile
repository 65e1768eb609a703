PYTHON ?= python3
# gensim has no build for a later one.
PEERS_PYTHON ?= python3.13
CORES ?= 4
BIN := $(CURDIR)/.venv/bin
# The tests of one file share fixtures, so each file goes to one worker.
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile
export PATH := $(BIN):$(PATH)

.PHONY: all paper setup test test-fast lint peers benchmark

all: setup
	$(BIN)/snakemake --cores $(CORES)

paper: setup
	$(BIN)/snakemake --cores $(CORES) paper

setup: .venv/installed

.venv/installed: envs/requirements.txt pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement envs/requirements.txt
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

test: setup
	$(PYTEST)

test-fast: setup
	$(PYTEST) -m "not slow"

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/snakefmt --check Snakefile workflow/rules
	$(BIN)/snakemake --lint
	npx --yes @biomejs/biome@2.6.12 ci

peers: .venv-peers/installed

.venv-peers/installed: benchmarks/peers.txt
	$(PEERS_PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet --requirement benchmarks/peers.txt
	touch $@

benchmark: setup peers
	$(BIN)/python benchmarks/beside_peers.py
