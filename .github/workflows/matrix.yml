name: Matrix

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  # Every linter and test, on the default Python.
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/toolchains
      - run: CHROMIUM=$(command -v google-chrome) scripts/test

  cells:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        cells:
          - 3.11 3.11-oldest
          - 3.12 3.12-oldest
          - 3.13 3.13-oldest
          - 3.14 3.14t
          - "3.15"
          - no-fma wheels licences workflow
          - sdist git
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/toolchains
      - run: |
          npm ci --prefix tests/notebooks
          npm ci --prefix tests/in_pyodide
          read -ra cells <<< "$CELLS"
          CHROMIUM=$(command -v google-chrome) scripts/matrix "${cells[@]}"
        env:
          CELLS: ${{ matrix.cells }}

  # Each platform builds its own wheels, and tests them on the oldest and the newest Python.
  wheels:
    runs-on: ${{ matrix.system }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/toolchains
      - run: PYTHON=python scripts/wheels
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.system }}
          path: dist
      - run: |
          python -m pip install uv
          for version in 3.11 3.15; do
            uv run --no-project --python "$version" --find-links dist --with "$(echo dist/*-cp"${version/./}"-*.whl)" \
              --with hypothesis --with mpmath --with pytest pytest @tests/platforms/emulated.txt \
              tests/{math,linalg,fft,reductions,sorting,statistics}
          done
