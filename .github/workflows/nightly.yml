name: Nightly
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  full:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v7
      - uses: astral-sh/setup-uv@v10.0.1
      - run: make report SUITE=full
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: full-report
          path: reports/full*
      # This tutorial builds wheels, so `make test` leaves it out.
      - run: uv run --no-sync nbdev_test nbs/tutorials/builds.ipynb --flags notest
  lowest:
    # The floors in pyproject.toml are a promise, so the tests also run with each of our dependencies at its floor.
    runs-on: ubuntu-latest
    timeout-minutes: 60
    env:
      BOOSTERS_EVAL_OFFLINE: "1"
    steps:
      - uses: actions/checkout@v7
      - uses: astral-sh/setup-uv@v10.0.1
      - run: uv venv --python 3.12
      # Without --no-config, our lock's override would leave XGBoost out.
      - run: >-
          uv pip install --no-config --resolution lowest-direct --editable . --requirements pyproject.toml
          --extra catboost --extra dask --extra tune
      - run: uv pip freeze --exclude-editable > "$RUNNER_TEMP/floors.txt"
      - run: uv pip install --no-config --constraints "$RUNNER_TEMP/floors.txt" hypothesis polars pytest pytest-xdist
      - run: .venv/bin/boosters-eval parity
      - run: .venv/bin/pytest -n auto
  newest:
    # Users get the newest release of each library from pip, whatever our lock says.
    runs-on: ubuntu-latest
    timeout-minutes: 60
    env:
      BOOSTERS_EVAL_OFFLINE: "1"
    steps:
      - uses: actions/checkout@v7
      - uses: astral-sh/setup-uv@v10.0.1
      - run: uv venv --python 3.12
      - run: >-
          uv pip install --no-config --upgrade --editable . --requirements pyproject.toml
          --extra catboost --extra dask --extra tune hypothesis polars pytest pytest-xdist nbdev build
      - run: .venv/bin/pytest -n auto
      - run: .venv/bin/nbdev-test
        if: ${{ !cancelled() }}
      - run: .venv/bin/boosters-eval parity
        if: ${{ !cancelled() }}
      - run: .venv/bin/boosters-eval audit -o "$GITHUB_STEP_SUMMARY"
        if: ${{ !cancelled() }}
