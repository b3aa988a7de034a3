# make run ARGS="--port 9000"    make test ARGS="-k merge"
PYTHON ?= python3
BIN := .venv/bin
SYNC := $(BIN)/uv sync --quiet --frozen --inexact --extra browser
# One more than there are cores, since some tests mostly wait.
PYTEST := PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n $$(($$(nproc) + 1)) --dist worksteal
ON_SERVERS := tests/faults/test_steps.py tests/workflow/jobs tests/workflow/merging/test_merge.py

.PHONY: run test test-servers tools programs lint dev

run: $(BIN)/uv
	@scripts/need bwrap || echo "Starting without a sandbox."
	@$(SYNC) --no-dev --compile-bytecode
	@exec $(BIN)/harnessweb serve --demo $(ARGS)

# Everything on SQLite. Then, on PostgreSQL and Redis, all that hangs on leases, locks and turns.
test: tools
	$(PYTEST) $(ARGS)
	$(if $(ARGS),,TEST_ON=servers $(PYTEST) $(ON_SERVERS))

test-servers: tools
	TEST_ON=servers $(PYTEST) $(or $(ARGS),tests/workflow tests/faults tests/views tests/api tests/test_rules.py)

tools: dev programs

programs: $(BIN)/uv
	@scripts/need-for-tests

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
