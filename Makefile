PYTHON ?= python3
CORPUS ?= ../shared/corpus
BIN := .venv/bin
INSTALL := pip install --quiet --disable-pip-version-check --editable
BLOCKS := problems/blocksworld

.PHONY: demo test lint corpus test-html test-llm test-install bench

demo: .venv/runtime
	@echo "\n== A plan that fails at its second step"
	$(BIN)/smtplan validate blocksworld-4ops $(BLOCKS)/bw-rand-6.pddl $(BLOCKS)/invalid.plan; test $$? = 1
	@echo "\n== A valid plan"
	$(BIN)/smtplan validate blocksworld-4ops $(BLOCKS)/bw-rand-6.pddl $(BLOCKS)/valid.plan
	@echo "\n== The same problem under other names"
	$(BIN)/smtplan equiv blocksworld-4ops $(BLOCKS)/bw-rand-6.pddl $(BLOCKS)/renamed.pddl

test: .venv/dev
	$(BIN)/pytest --quiet --numprocesses auto

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

corpus: .venv/dev
	$(BIN)/pytest --quiet -m corpus --corpus=$(CORPUS) tests/corpus

test-html: .venv/dev
	$(BIN)/pytest --quiet -m browser

test-install: .venv/dev
	$(BIN)/pytest --quiet -m install

.venv/runtime: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/$(INSTALL) .
	@touch $@

.venv/dev: .venv/runtime
	$(BIN)/$(INSTALL) '.[dev]'
	@touch $@
