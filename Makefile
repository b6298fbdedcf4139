# Needs only Python and make: uv is fetched into .tools/ if it is missing, and installs the rest into .venv/.
PYTHON ?= python3
UV ?= $(or $(shell command -v uv),.tools/bin/uv)
RUN = $(UV) run --no-sync
SUITE ?= quick
TESTS ?= -m "not nightly"
NOTEBOOKS ?= --path-re '^(?!.*/nbs/(studies/|tutorials/(ablation|componentwise_analysis|experiment|gate)))'

# Every worker imports the libraries anew, which is several times slower if their bytecode cannot be kept.
unexport PYTHONDONTWRITEBYTECODE

# The gate checks the libraries that can be had as the baseline recorded them, and says what it left out. boosters has
# wheels for few platforms, and Python 3.11 has only an older XGBoost, which fits other models.
GATED = $(shell $(RUN) python -c "import importlib.util as u, sys; \
	u.find_spec('boosters') or print('-p libraries lightgbm' + ',xgboost' * (sys.version_info >= (3, 12)))")

# A library that is already in the environment may be the very build that you want tested, so only `make locked` replaces it.
LIBRARIES = boosters catboost lightgbm scikit_learn xgboost xgboost_cpu
SITE = $(or $(UV_PROJECT_ENVIRONMENT),.venv)/lib/python*/site-packages
PRESENT = $(foreach name,$(LIBRARIES),$(if $(wildcard $(SITE)/$(name)-*.dist-info),$(name)))
KEPT = $(PRESENT) $(if $(filter xgboost%,$(PRESENT)),xgboost xgboost_cpu)

.PHONY: report test test-all lint test-notebooks test-python gate format baselines docs lab setup locked

report: setup  ## run a suite, by default quick, and write reports/SUITE.md and .html
	$(RUN) papermill nbs/report.ipynb -p suite $(SUITE)

test: setup  ## everything that CI runs; mypy uses one core, so it runs beside the notebooks
	$(MAKE) --jobs 2 --output-sync --old-file setup lint test-notebooks
	$(MAKE) --old-file setup gate test-python

test-all:  ## with the slow tests, tutorials and studies too, which the nightly workflow runs
	$(MAKE) test TESTS= NOTEBOOKS=

test lint test-notebooks gate test-python: export BOOSTERS_EVAL_OFFLINE = 1

lint: setup
	$(RUN) ruff check nbs boosters_eval tests tools
	$(RUN) ruff format --check --quiet nbs tests tools
	$(RUN) mypy
	$(RUN) lint-imports
	$(RUN) python tools/check_export.py

# The kernels are compiled first, or each of nbdev's workers would compile them.
test-notebooks: setup
	$(RUN) python -c "from boosters_eval.runners import get_runner; get_runner('componentwise').version()"
	cache=$$(mktemp -d) && trap 'rm -rf "$$cache"' EXIT && \
	BOOSTERS_EVAL_CACHE=$$cache OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(RUN) nbdev_test $(NOTEBOOKS)

gate: setup
	$(RUN) papermill nbs/check.ipynb --no-progress-bar -p baseline baselines/quick.json $(GATED)

test-python: setup
	UV=$(abspath $(UV)) OPENBLAS_NUM_THREADS=1 $(RUN) pytest -n auto --maxprocesses 4 --dist worksteal $(TESTS)

format: setup  ## format and clean the notebooks, and export them
	$(RUN) ruff check --quiet --select I --fix nbs tests tools
	$(RUN) ruff format --quiet nbs tests tools
	$(RUN) nbdev-clean
	find boosters_eval -name '*.py' -delete
	$(RUN) nbdev-export

baselines: setup  ## record the committed baselines again
	$(RUN) boosters-eval baseline record --suite minimal --output baselines/minimal.json
	$(RUN) boosters-eval baseline record --suite quick --output baselines/quick.json

docs: setup  ## build the nbdev site into _docs/; without Quarto, nbdev would install it with sudo, unasked
	@command -v quarto >/dev/null || { echo "The site needs Quarto: https://quarto.org/docs/get-started/"; exit 1; }
	$(RUN) nbdev-docs

lab: setup  ## open the notebooks
	$(RUN) jupyter lab nbs

setup: $(UV)
	$(UV) sync --quiet --locked --extra dev --inexact $(addprefix --no-install-package ,$(sort $(KEPT)))

locked: $(UV)  ## put the locked version of every library in place of your own builds
	$(UV) sync --quiet --locked --extra dev

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install --quiet uv
