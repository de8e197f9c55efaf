# Needs only Python 3.11+ and make. Each target installs what it uses into .venv/.

PYTHON ?= python3
WORKERS ?= $(shell $(PYTHON) -c 'import os; print(min(8, (os.cpu_count() or 2) + 1))')
SEED ?= $(shell $(PYTHON) -c 'import random; print(random.randrange(10**6))')
BIN := .venv/bin
OLDEST := .tools/oldest
LOCAL_UV := .tools/bin/uv
UV := $(if $(shell uv --version 2>/dev/null),uv,$(LOCAL_UV))
NEEDS_UV := $(filter $(LOCAL_UV),$(UV))
# --inexact, so that installing the product alone keeps the development tools.
SYNC := UV_PROJECT_ENVIRONMENT=.venv $(UV) sync --frozen --inexact

# Without cached bytecode, each process that a test starts spends seconds compiling Dagster.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-oldest chaos bench docs lint
.NOTPARALLEL:

run: .venv/.product-installed
	$(BIN)/seo-pipeline run --project data
	@echo
	@echo "The site is in $(CURDIR)/data/public"
	@echo "To view it, run this and open http://127.0.0.1:8000/"
	@echo "  $(PYTHON) -m http.server --bind 127.0.0.1 --directory data/public 8000"

# SLOW=1 adds the slow tests, and runs each SQL test on both databases.
test: .venv/.dev-installed
	SLOW=$(SLOW) $(BIN)/pytest -n $(WORKERS) --dist worksteal $(ARGS)

# A short set of tests, on the lowest version of each dependency that pyproject.toml allows.
test-oldest: $(OLDEST)/.installed
	SLOW=1 $(OLDEST)/bin/python -m pytest -n 2 $(or $(ARGS),@seo_pipeline_tests/oldest.txt)

# Ends with the seed, and a table of the faults that struck.
chaos: .venv/.dev-installed
	SLOW=1 CHAOS_FULL=1 CHAOS_SEED=$(SEED) $(BIN)/pytest -n 2 --dist worksteal seo_pipeline_tests/chaos $(ARGS)

# Needs the services that .ci/run installs. docs/reference/benchmarks.md has the figures.
bench: .venv/.dev-installed
	$(SYNC) --group bench
	$(BIN)/python -m benchmarks.against_hugo
	$(BIN)/python -m benchmarks.growth
	$(BIN)/python -m benchmarks.partitions
	$(BIN)/python -m benchmarks.s3_requests
	$(BIN)/python -m benchmarks.wordpress_rate
	$(BIN)/python -m benchmarks.model_quota
	$(BIN)/python -m benchmarks.lists
	$(BIN)/python -m benchmarks.locales
	$(BIN)/python -m benchmarks.redirects
	$(BIN)/python -m benchmarks.audit_trail
	$(BIN)/python -m benchmarks.console
	$(BIN)/python -m benchmarks.search
	$(BIN)/python -m benchmarks.idle
	$(BIN)/python -m benchmarks.ledger_rate
	$(BIN)/python -m benchmarks.scale_out

# Writes the pages of docs/reference/ that are generated from the code.
docs: .venv/.dev-installed
	$(BIN)/python -m manual.reference

lint: .venv/.dev-installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/.product-installed: uv.lock | $(NEEDS_UV)
	$(SYNC) --no-dev
	@touch $@

.venv/.dev-installed: uv.lock | $(NEEDS_UV)
	$(SYNC)
	@touch $@ .venv/.product-installed

# Only the product's dependencies are the oldest. The last line compiles what the tests import most.
$(OLDEST)/.installed: pyproject.toml | $(NEEDS_UV)
	$(UV) venv --quiet --clear $(OLDEST)
	$(UV) pip install --quiet -p $(OLDEST) --resolution lowest-direct --no-build --all-extras -r pyproject.toml
	$(UV) pip install --quiet -p $(OLDEST) pytest pytest-timeout pytest-xdist hypothesis openpyxl pyjwt \
		google-api-python-client jsonschema
	$(OLDEST)/bin/python -c 'import anthropic, dagster_celery, dagster_postgres, openai, seo_pipeline.cli'
	@touch $@

# Debian's Python makes environments without pip unless python3-venv is installed.
$(LOCAL_UV):
	$(PYTHON) -m venv .tools && .tools/bin/python -m pip install --quiet uv \
		|| $(PYTHON) -m pip install --quiet --upgrade --target .tools uv
