name: Pull request
on: pull_request
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - run: make test
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - run: uv sync --locked
      # Without --no-sync, uv would put the locked libraries back over any build that a step installs here.
      - run: >-
          uv run --no-sync boosters-eval baseline check --baseline baselines/quick.json
          -o "$GITHUB_STEP_SUMMARY" -o reports/check.html -o reports/check.xml
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: check
          path: reports/check.*
