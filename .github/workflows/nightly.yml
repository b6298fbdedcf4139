name: Nightly full suite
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
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - run: make report SUITE=full
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: full-report
          path: reports/full*
