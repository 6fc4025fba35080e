name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  quick:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.15"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - run: python start.py test
      - name: Grade homework
        shell: bash
        run: |
          python start.py install homework
          .venv/${{ runner.os == 'Windows' && 'Scripts' || 'bin' }}/python -m pytest -q \
            tests/homework/test_confinement.py tests/homework/test_grade_command.py \
            tests/released/test_released_files.py

  full:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: .ci/run

  colab:  # with Colab's packages, which installing the course must leave alone
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0  # pip clones this checkout
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: pip install --no-deps -r tests/setup/colab_versions.txt
      - run: python tests/setup/try_colab.py
      - name: Move the explorers' controls
        run: |
          pip install -c tests/setup/colab_versions.txt -e ".[test]"
          python -m pytest -q tests/explorers/test_shell.py tests/explorers/test_own_code.py
