PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
TORCH := 2.13.0

REPO ?= .
Q ?= What stops two processes from corrupting Chroma?
LLM ?=
JUDGE ?=
# Recipes read these from the environment, so that no question is ever shell text.
export DEMO_REPO := $(value REPO)
export DEMO_Q := $(value Q)
unexport REPO Q
JUDGED = --llm $(or $(LLM),none) $(if $(JUDGE),--judge $(JUDGE))

.PHONY: install demo serve test lint format eval eval-full bench soak pins

install: $(INSTALLED)

# Linux's default torch is gigabytes of CUDA, so the CPU build goes in first.
$(INSTALLED): pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q uv
	if [ "$$(uname -s)" = Linux ]; then \
	  $(BIN)/pip install -q --no-compile 'torch==$(TORCH)+cpu' 2>/dev/null || \
	  $(BIN)/uv pip install -q -p .venv --system-certs --torch-backend=cpu 'torch==$(TORCH)'; \
	fi
	$(BIN)/uv pip install -q -p .venv --system-certs -c requirements-dev.txt -e '.[dev]'
	touch $@

demo: install
	@$(BIN)/codecite ask --repo "$$DEMO_REPO" $(if $(LLM),--llm $(LLM)) -- "$$DEMO_Q"

serve: install
	$(BIN)/codecite serve

test: install
	$(BIN)/pytest -q -n 2 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: install
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

eval: install
	$(BIN)/codecite eval run builtin -s codecite -s codecite-words -s codecite-vectors -s bm25 $(JUDGED)

eval-full: install
	$(BIN)/codecite eval run builtin -s all $(JUDGED)
	$(BIN)/python -m bench.graph_accuracy
	$(BIN)/python -m bench.chinese
	$(BIN)/python -m bench.report_check

bench: install
	$(BIN)/python -m bench.speed
	$(BIN)/python -m bench.graph_speed
	$(BIN)/python -m bench.report_speed
	$(BIN)/python -m bench.load

soak: install
	$(BIN)/python -m bench.soak_repos
	$(BIN)/python -m bench.soak_faults
	$(BIN)/python -m bench.soak_size
	$(BIN)/python -m bench.fuzz_questions --seconds 30
	$(BIN)/python -m bench.fuzz_parsers --seconds 15
	$(BIN)/python -m bench.graph_fuzz --seconds 15

# Writes the versions that .venv holds now.
pins:
	$(BIN)/uv pip freeze -q -p .venv --exclude-editable | grep -vE '^(pip|setuptools|uv)==' \
	  | sed 's/+cpu$$//' > requirements-dev.txt
