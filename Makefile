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

.PHONY: install demo serve test lint format eval eval-baselines eval-full bench soak pins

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
	$(BIN)/codecite eval run builtin-everyday $(JUDGED)
	$(BIN)/codecite eval run builtin -s codecite -s codecite-words -s codecite-vectors -s bm25 $(JUDGED)

eval-baselines: install
	$(BIN)/codecite eval run builtin-everyday $(JUDGED)
	$(BIN)/codecite eval run builtin -s all $(JUDGED)

# Each script is a target of its own, so `make -k` goes on after one that misses its goal.
eval-full: eval-baselines bench.graph_accuracy bench.chinese bench.report_check
bench: bench.speed bench.graph_speed bench.report_speed bench.load
soak: bench.soak_repos bench.soak_faults bench.soak_size
soak: bench.fuzz_questions bench.fuzz_parsers bench.graph_fuzz

bench.fuzz_questions: FLAGS = --seconds 30
bench.fuzz_parsers bench.graph_fuzz: FLAGS = --seconds 15
bench.%: install
	$(BIN)/python -m $@ $(FLAGS)

# Writes the versions that .venv holds now.
pins:
	$(BIN)/uv pip freeze -q -p .venv --exclude-editable | grep -vE '^(pip|setuptools|uv)==' \
	  | sed 's/+cpu$$//' > requirements-dev.txt
