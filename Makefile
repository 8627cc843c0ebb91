PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-slurm lint figures

run: .venv/ready
	$(BIN)/leafwise run $(ARGS)

test: .venv/ready
	$(BIN)/pytest --numprocesses 2 --dist worksteal $(ARGS)

# Needs root on Debian or Ubuntu: it installs SLURM and starts a one-node cluster on loopback.
test-slurm: .venv/ready
	tests/workflow/with_cluster.sh $(BIN)/pytest tests/workflow/test_slurm.py

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow/rules
	$(BIN)/snakemake --lint

figures: .venv/ready
	$(BIN)/leafwise run figures $(ARGS)

.venv/ready: pyproject.toml envs/constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint envs/constraints.txt --editable '.[dev]'
	touch $@
