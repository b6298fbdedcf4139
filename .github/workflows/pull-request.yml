name: Pull request
on: pull_request
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@v10.0.1
      - run: make test
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: astral-sh/setup-uv@v10.0.1
      - run: uv sync --locked
      # If main itself no longer meets the committed baseline, that is not this pull request's doing. It is then held
      # against the scores of the merge's first parent, unless it records the baseline anew.
      - name: Choose the baseline
        run: |
          cp baselines/quick.json "$RUNNER_TEMP/baseline.json"
          if git diff --quiet HEAD^1 HEAD -- baselines/quick.json; then
            git worktree add --quiet --detach "$RUNNER_TEMP/base" HEAD^1
            cd "$RUNNER_TEMP/base"
            uv run --locked boosters-eval baseline check --baseline baselines/quick.json ||
              uv run --locked boosters-eval baseline record --suite quick --output "$RUNNER_TEMP/baseline.json" ||
              echo "The base cannot be recorded, so the committed baseline is used."
          fi
      # Without --no-sync, uv would put the locked libraries back over any build that a step installs here.
      - run: >-
          uv run --no-sync boosters-eval baseline check --baseline "$RUNNER_TEMP/baseline.json"
          -o "$GITHUB_STEP_SUMMARY" -o reports/check.html -o reports/check.xml
      - run: uv run --no-sync boosters-eval audit -o "$GITHUB_STEP_SUMMARY" -o reports/check-audit.html
        if: ${{ !cancelled() }}
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: check
          path: reports/check*
