PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# PySpark is the reference of the tests and benchmarks. It needs Java, and without Java they skip it.
SPARK := $(if $(shell command -v java),spark$(shell echo ,))
SPARK4_TESTS ?= --no-loadscope-reorder \
	'tests/deploy/test_on_spark.py::test_a_live_session_gets_a_python_where_executors_have_none[remote]' \
	tests/laws tests/spark --ignore=tests/spark/test_faults.py \
	tests/feature/test_target_encoder.py tests/pipeline/test_stock_stages.py
# Tests and benchmarks start many processes, and each would compile the source anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-platform test-spark4 spark4-environment test-oldest test-newest lint bench clean

demo: $(VENV)/.with-demo
	$(BIN)/firesteel run examples/flight_delays.py data/flights.parquet out/flights

test: $(VENV)/.with-test
	$(BIN)/pytest --numprocesses=2 --dist=loadfile $(ARGS)

# Against real servers on loopback, which the tests start. It needs a JDK, Maven and MIT Kerberos.
test-platform: $(VENV)/.with-test-platform
	$(BIN)/pytest --numprocesses=2 --dist=loadfile tests/platform $(ARGS)

# PySpark 3.5 and 4 cannot share an environment. The other tests pin 3.5's answers, or need no Spark.
test-spark4:
	$(MAKE) test VENV=$(VENV)-spark4 SPARK=spark4, ARGS="$(SPARK4_TESTS) $(ARGS)"

spark4-environment:
	$(MAKE) $(VENV)-spark4/.with-test VENV=$(VENV)-spark4 SPARK=spark4,

# With the oldest releases that pyproject.toml allows, and with the newest. Neither has PySpark.
test-oldest: $(VENV)/oldest.txt
	PIP_CONSTRAINT=$(abspath $<) $(MAKE) test VENV=$(VENV)-oldest SPARK=

test-newest:
	$(MAKE) test VENV=$(VENV)-newest SPARK=

lint: $(VENV)/.with-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/mypy tests/laws/typed_use.py
	$(BIN)/lint-imports

bench: $(VENV)/.with-bench
	$(BIN)/python -m benchmarks $(ARGS)

clean:
	rm -rf $(VENV) $(VENV)-* out

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/oldest.txt: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip compile --quiet --resolution=lowest-direct --no-deps --output-file=$@ --upgrade \
		--extra=iceberg --extra=plot --extra=serve $<

$(VENV)/.with-demo: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.with-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile --editable ".[$(SPARK)$*]"
	touch $@
