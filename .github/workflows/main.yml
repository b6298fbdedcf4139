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
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: astral-sh/setup-uv@v10.0.1
      # The recordings are artifacts, not commits: a baseline that followed main would let small losses add up.
      - name: Record every commit of this push
        env:
          BEFORE: ${{ github.event.before }}
        run: |
          record() {
            git checkout --quiet --detach "$1" && uv sync --locked &&
              uv run --no-sync boosters-eval baseline record --suite quick --output "$RUNNER_TEMP/recorded/$1.json" &&
              echo "# $1" >> "$GITHUB_STEP_SUMMARY" &&
              uv run --no-sync boosters-eval baseline diff baselines/quick.json "$RUNNER_TEMP/recorded/$1.json" \
                -o "$GITHUB_STEP_SUMMARY"
          }
          status=0
          for commit in $(git rev-list --first-parent --reverse "$BEFORE..HEAD" 2>/dev/null || git rev-parse HEAD); do
            record "$commit" || status=1
          done
          exit $status
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: baselines
          path: ${{ runner.temp }}/recorded/
