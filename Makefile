# make run ARGS="--port 9000"    make test ARGS="-k merge"
PYTHON ?= python3
BIN := .venv/bin
SYNC := $(BIN)/uv sync --quiet --frozen --inexact --extra browser
# Where AppArmor keeps bubblewrap from starting, this asks whether to install a profile.
OFFER_PROFILE := $(BIN)/python -m reviews.sandbox.apparmor_offer
# One more than there are cores, since some tests mostly wait.
WORKERS ?= $$(($$(nproc) + 1))
PYTEST := PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n $(WORKERS) --dist worksteal
HAS_SERVERS := $(BIN)/python -m tests.support.programs postgres redis-server
ON_SERVERS := tests/faults/test_steps.py tests/workflow/jobs \
	tests/workflow/merging/test_merge.py::test_a_double_click_merges_once
# The ten rules, the feature lifecycle, the review page and the quickest tests of the lower layers.
# None needs a browser, a database server or srt. Keep them under a minute on two cores, for which
# the lifecycle's property test runs only its first seed.
FAST := tests/test_rules.py tests/workflow/state tests/views/review/test_pages.py \
	tests/test_values.py tests/evaluator tests/formats \
	tests/agents/test_client.py tests/agents/judge/test_report.py tests/checks/integrity/test_python.py

.PHONY: run test test-sqlite test-locks test-fast test-slow test-live test-servers tools programs \
	bytecode lint dev

run: $(BIN)/uv
	@scripts/need bwrap || echo "Starting without a sandbox."
	@$(SYNC) --no-dev --compile-bytecode
	@$(OFFER_PROFILE)
	@exec $(BIN)/harnessweb serve --demo $(ARGS)

# Runs all but the slow tests on SQLite, and then those of leases and locks again on PostgreSQL and Redis.
test: test-sqlite $(if $(ARGS),,test-locks)

test-sqlite: tools
	$(PYTEST) $(if $(ARGS),$(ARGS),-m "not slow")

# Runs the long journeys, and the lifecycle's property test with more seeds. Do so before a release.
test-slow: tools
	$(PYTEST) -m slow
	SEEDS=4-12 $(PYTEST) tests/workflow/state/test_any_order.py

test-locks: tools
	@if $(HAS_SERVERS); then TEST_ON=servers $(PYTEST) -m "not slow" $(ON_SERVERS); \
	elif [ -z "$${CI:-}" ]; then echo "SKIPPED the second run, on PostgreSQL and Redis."; \
	else exit 1; fi

test-fast: dev
	@scripts/need git bwrap
	@$(OFFER_PROFILE)
	SEEDS=$${SEEDS:-1-1} $(PYTEST) $(FAST) $(ARGS)

# Calls a real model with your own key, for at most $5.
test-live: dev
	$(BIN)/python scripts/live.py $(ARGS)

test-servers: tools
	@$(HAS_SERVERS)
	TEST_ON=servers $(PYTEST) $(or $(ARGS),tests/workflow tests/faults tests/views tests/api tests/test_rules.py)

tools: dev programs
	@$(OFFER_PROFILE)

programs: $(BIN)/uv
	@scripts/need-for-tests

# Compiles what the tests import, which their workers would otherwise each do at the same moment.
# If a file cannot be imported, the tests say so.
bytecode: dev
	@PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --collect-only -qq >/dev/null || :

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/djlint --quiet templates

dev: $(BIN)/uv
	@$(SYNC)

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed. Name one with: make PYTHON=python3.11")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || scripts/need "$$($(PYTHON) -c 'import sys; print("python%d.%d-venv" % sys.version_info[:2])')"
	@echo "Setting up .venv"
	@$(PYTHON) -m venv .venv
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check uv
