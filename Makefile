PYTHON ?= python3
PREFIX ?= .conda
MPI ?= mpich
export PATH := $(abspath $(PREFIX))/bin:$(PATH)

.PHONY: env demo test test-all lint bench clean

env: $(PREFIX)/.compiled

$(PREFIX)/.created: scripts/conda_prefix.py .python-version
	test ! -e $@ || rm -rf $(PREFIX)
	tools=$$(mktemp -d) && trap 'rm -rf "$$tools"' EXIT \
	  && $(PYTHON) -m venv "$$tools" \
	  && "$$tools/bin/pip" install --quiet py-rattler \
	  && "$$tools/bin/python" scripts/conda_prefix.py $(PREFIX) $(MPI)
	touch $@

# janus-swi keeps the path of the libswipl it was compiled against, so a cached wheel is wrong.
# CFLAGS replaces all of Python's own flags, so it must ask for optimisation too.
# The bytecode that comes with conda's Python is out of date once it is installed.
$(PREFIX)/.installed: $(PREFIX)/.created pyproject.toml
	CC="$(CC)" CFLAGS="-O2 -std=gnu17" $(PREFIX)/bin/python -m pip install --quiet --no-cache-dir \
	  --root-user-action=ignore --editable '.[dev]'
	$(PREFIX)/bin/python -m compileall -q -j0 -x 'site-packages|/test/' prolog_mr $(PREFIX)/lib/python3.??
	touch $@

$(PREFIX)/.compiled: $(PREFIX)/.installed $(shell find prolog_mr -name '*.pl')
	find prolog_mr -name '*.qlf' -delete
	$(PREFIX)/bin/prolog-mr doctor --link --compile
	touch $@

demo: env
	$(PREFIX)/bin/python -m aleph_demo

test: env
	$(PREFIX)/bin/python -m pytest --numprocesses 3 --dist loadfile

test-all: env
	$(PREFIX)/bin/python -m pytest -m ''

lint: env
	$(PREFIX)/bin/ruff check .
	$(PREFIX)/bin/ruff format --check .
	$(PREFIX)/bin/mypy
	$(PREFIX)/bin/swipl --on-warning=status --on-error=status -q -g main -t halt scripts/check.pl

bench: env
	$(PREFIX)/bin/python -m benchmarks $(ONLY)

clean:
	rm -rf $(PREFIX)
