name: Record on main
on:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  record:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - run: uv sync --locked
      # The recording is an artifact, not a commit: a baseline that followed main would let small losses add up.
      - run: uv run --no-sync boosters-eval baseline record --suite quick --output recorded/quick.json
      - uses: actions/upload-artifact@v4
        with:
          name: baseline
          path: recorded/quick.json
      - run: uv run --no-sync boosters-eval baseline diff baselines/quick.json recorded/quick.json -o "$GITHUB_STEP_SUMMARY"
