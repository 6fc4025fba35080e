# The pins keep the course working. This weekly run ignores them, to show what breaks on the newest
# releases before a student meets it. GitHub reports a failed scheduled run by email.
name: Newest versions

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  newest:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.15"
      - name: Drop the pins
        run: |
          { echo "-e .[test]"; grep -e '^--' requirements.txt; } > unpinned.txt
          mv unpinned.txt requirements.txt
          : > constraints.txt
      - run: .ci/run
      - name: Report the versions
        if: always()
        run: |
          { echo '```text'; .venv/bin/python -m pip freeze; echo '```'; } >> "$GITHUB_STEP_SUMMARY"
