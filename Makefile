PYTHON ?= python3
PIPELINE ?= quick
SIZE ?= 19
SCALE ?= cpu
COLLECTION ?= kgs

BIN := .venv/bin
INSTALLED := .venv/.installed
STAGES := ingest sl rollout rl value-data value evaluate report
STUDIES := fig2a fig2b fig4a fig4b fig4c table3 study-rl study-value-data priors lambda search \
	rl-training rollout-features architecture zero

# Training allocates large arrays at every step. With huge pages, far fewer page faults come of it.
export GLIBC_TUNABLES ?= glibc.malloc.hugetlb=1

quote = '$(subst ','\'',$(1))'
# SGF is one path, which may hold spaces, or several that do not.
empty :=
space := $(empty) $(empty)
paths = $(if $(wildcard $(subst $(space),\$(space),$(SGF))),--sgf $(call quote,$(SGF)),$(foreach path,$(SGF),--sgf $(call quote,$(path))))
GAMES = $(if $(SGF),$(paths))
CHANGES = $(foreach setting,$(SET),--set $(call quote,$(setting)))
OWN_MODEL = $(if $(MODEL),--model $(call quote,$(MODEL)))
RUN = $(BIN)/alphago run $(call quote,$(PIPELINE)) $(GAMES) $(CHANGES) $(if $(OUT),--out $(call quote,$(OUT))) \
	$(if $(MINUTES),--minutes $(call quote,$(MINUTES)))
STUDY_RUN = $(BIN)/python -m experiments --scale $(call quote,$(SCALE)) $(CHANGES) $(OWN_MODEL) \
	$(if $(PACHI),--pachi $(call quote,$(PACHI))) $(if $(KATAGO),--katago $(call quote,$(KATAGO)))

.PHONY: all install $(STAGES) download play fig5 experiments figures $(STUDIES) test test-studies \
	test-course test-scale course lint bench help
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

play: $(INSTALLED) ## open a board in the browser
	@$(BIN)/alphago serve $(OWN_MODEL)

course: $(INSTALLED) ## open the five notebooks in JupyterLab
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[course]'
	$(BIN)/jupyter lab --ip 127.0.0.1 course

fig5: $(INSTALLED) ## draw the six views of Figure 5 for one move of a game
	@$(BIN)/python -m experiments.fig5 $(call quote,$(SGF)) $(call quote,$(MOVE)) $(OWN_MODEL) \
		$(if $(OUT),--out $(call quote,$(OUT)))

experiments: $(INSTALLED) ## run all the studies, or STUDY=name-or-file
	@$(STUDY_RUN) $(if $(STUDY),$(call quote,$(STUDY)))

$(STUDIES): $(INSTALLED)
	@$(STUDY_RUN) $(@:study-%=%)

figures: $(INSTALLED) ## redraw the studies' plots and page from their CSV files
	@$(STUDY_RUN) --redraw

test: $(INSTALLED) ## run the tests
	$(BIN)/pytest

test-studies: $(INSTALLED) ## run every study at its smoke scale
	$(BIN)/pytest -m studies

test-course: $(INSTALLED) ## run every notebook of the course
	$(BIN)/pytest -m course

# Ray looks for outside addresses, so its tests get a network that has only loopback.
test-scale: $(INSTALLED) ## install Ray and JAX, and test clusters and several devices (Linux)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev,cluster,jax]'
	unshare --net $(if $(filter 0,$(shell id -u)),,--map-root-user) \
		sh -c 'ip link set lo up && $(BIN)/pytest -m "cluster or devices"'

lint: $(INSTALLED) ## run ruff and mypy
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(INSTALLED) ## measure the speed of planes, rollouts and the search
ifdef AGAINST
	@$(BIN)/python -m experiments.against $(call quote,$(AGAINST)) --run $(call quote,$(PIPELINE)) $(GAMES) \
		$(if $(PACHI),--pachi $(call quote,$(PACHI)))
else
	@$(BIN)/alphago bench --size $(SIZE) $(GAMES) $(CHANGES) $(if $(THREADS),--threads $(THREADS)) \
		$(OWN_MODEL) $(if $(PACHI),--pachi $(call quote,$(PACHI)))
endif

help: ## show this
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "make %-12s %s\n", $$1, $$2 }' Makefile
	@echo 'make STAGE        run one stage and those that it needs: $(STAGES)'
	@echo 'make STUDY        run one study: $(STUDIES)'
	@echo
	@echo 'Pipelines: PIPELINE=name-or-file SGF=games OUT=folder MINUTES=n SET="key=value ..."'
	@echo 'Studies:   SCALE=smoke|cpu|paper MODEL=folder SET=... PACHI=command KATAGO=command'
	@echo 'download:  COLLECTION=kgs'
	@echo 'play:      MODEL=folder'
	@echo 'fig5:      SGF=game MOVE=n MODEL=folder OUT=file.svg'
	@echo 'bench:     SIZE=19 THREADS=n MODEL=folder SGF=games PACHI=command'
	@echo '           or AGAINST=checkout SGF=games PACHI=command PIPELINE=name, to compare two checkouts'
