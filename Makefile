PYTHON ?= python3
PIPELINE ?= quick
SIZE ?= 19
COLLECTION ?= kgs

BIN := .venv/bin
INSTALLED := .venv/.installed
STAGES := ingest sl rollout rl value-data value evaluate report

quote = '$(subst ','\'',$(1))'
# SGF is one path, which may hold spaces, or several that do not.
empty :=
space := $(empty) $(empty)
paths = $(if $(wildcard $(subst $(space),\$(space),$(SGF))),--sgf $(call quote,$(SGF)),$(foreach path,$(SGF),--sgf $(call quote,$(path))))
GAMES = $(if $(SGF),$(paths))
CHANGES = $(foreach setting,$(SET),--set $(call quote,$(setting)))
RUN = $(BIN)/alphago run $(call quote,$(PIPELINE)) $(GAMES) $(CHANGES) $(if $(OUT),--out $(call quote,$(OUT)))

.PHONY: all install $(STAGES) download test lint bench help
.NOTPARALLEL:

all: $(INSTALLED) ## run the whole pipeline (the default)
	@$(RUN)

$(STAGES): $(INSTALLED)
	@$(RUN) --stage $@

install: $(INSTALLED) ## build .venv, with the pinned versions

$(INSTALLED): setup.cfg constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit("Python 3.11 or later is needed: make PYTHON=..." if sys.version_info < (3, 11) else 0)'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

download: $(INSTALLED) ## fetch a public collection of games into downloads/
	@$(BIN)/alphago download $(call quote,$(COLLECTION))

test: $(INSTALLED) ## run the tests
	$(BIN)/pytest

lint: $(INSTALLED) ## run ruff and mypy
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(INSTALLED) ## measure the speed of planes, rollouts and the search
	@$(BIN)/alphago bench --size $(SIZE) $(GAMES) $(CHANGES) $(if $(THREADS),--threads $(THREADS)) \
		$(if $(MODEL),--model $(call quote,$(MODEL))) $(if $(PACHI),--pachi $(call quote,$(PACHI)))

help: ## show this
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "make %-10s %s\n", $$1, $$2 }' Makefile
	@echo 'make STAGE      run one stage and those that it needs: $(STAGES)'
	@echo
	@echo 'Pipelines: PIPELINE=name-or-file SGF=games OUT=folder SET="key=value ..."'
	@echo 'download:  COLLECTION=kgs'
	@echo 'bench:     SIZE=19 THREADS=n MODEL=folder SGF=games PACHI=command'
