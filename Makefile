PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: book test lab check bench clean

book: $(READY)
	$(BIN)/sgd-book build .

# One thread each: two workers already fill two cores.
test: $(READY)
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2

lab: $(READY)
	$(BIN)/sgd-book lab .

check: book
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -n 2 tests/browser tests/build

bench: $(READY)
	$(BIN)/python benchmarks/speed.py

clean:
	rm -rf _build

$(READY): requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -r requirements.txt
	touch $@
