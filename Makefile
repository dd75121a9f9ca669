# Each target installs what it needs into .venv first.
PYTHON ?= python3
CORES ?= all
BIN := .venv/bin
PHYLOWF := $(BIN)/phylowf --cores $(CORES)
ONE_CORE := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
PYTEST := $(ONE_CORE) $(BIN)/pytest --numprocesses auto --dist loadgroup

.PHONY: run papers test test-fast test-slow lint fuzz test-slurm
.PHONY: bench bench-real bench-scaling bench-accuracy bench-workflows bench-stage bench-projection

run: .venv/installed
	$(PHYLOWF) $(ARGS)

papers: .venv/installed-studies
	$(PHYLOWF) --configfile config/papers.yaml $(ARGS)

test: .venv/installed-dev
	$(PYTEST) $(ARGS)

test-fast: .venv/installed-dev
	$(PYTEST) --ignore tests/workflow --ignore tests/audit -m 'not (slurm or slow or whole_stage)' $(ARGS)

test-slow: .venv/installed-dev
	$(BIN)/pytest -m slow $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakemake --lint

fuzz: .venv/installed-dev
	$(BIN)/python -m tests.fuzz $(ARGS)

test-slurm: .venv/installed-dev .venv/installed-slurm
	tests/slurm/with-cluster $(BIN)/pytest -m slurm tests/slurm $(ARGS)

bench: .venv/installed-bench
	benchmarks/install-peers
	$(ONE_CORE) $(BIN)/python -m benchmarks.peers $(ARGS)
	$(BIN)/python -m benchmarks.manual

bench-real: .venv/installed-bench
	benchmarks/install-peers
	$(ONE_CORE) $(BIN)/python -m benchmarks.real $(ARGS)
	$(ONE_CORE) $(BIN)/python -m benchmarks.steadiness
	$(ONE_CORE) $(BIN)/python -m benchmarks.outliers
	$(BIN)/python -m benchmarks.manual

bench-stage: .venv/installed
	benchmarks/install-peers
	$(ONE_CORE) $(BIN)/python -m benchmarks.stage $(ARGS)
	$(BIN)/python -m benchmarks.manual

bench-projection: .venv/installed
	$(ONE_CORE) $(BIN)/python -m benchmarks.projection $(ARGS)
	$(BIN)/python -m benchmarks.manual

bench-scaling: .venv/installed
	$(ONE_CORE) $(BIN)/python -m benchmarks.scaling $(ARGS)
	$(BIN)/python -m benchmarks.manual

bench-accuracy: .venv/installed-bench
	benchmarks/install-peers
	$(ONE_CORE) $(BIN)/python -m benchmarks.accuracy $(ARGS)
	$(BIN)/python -m benchmarks.manual

bench-workflows: .venv/installed
	$(BIN)/python -m benchmarks.workflows $(ARGS)
	$(BIN)/python -m benchmarks.manual

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	$(BIN)/python -m compileall -q phylowf
	touch $@

.venv/installed-%: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[$*]'
	touch $@
