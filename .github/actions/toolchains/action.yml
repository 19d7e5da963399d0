name: Toolchains
description: Installs Rust, Node and each Python, of which the last is the default.
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v6
      with:
        python-version: |
          3.15
          3.14t
          3.14
          3.13
          3.12
          3.11
    - uses: actions/setup-node@v5
      with:
        node-version: 22
    - run: |
        rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt
        rustup default 1.95
      shell: bash
    - uses: Swatinem/rust-cache@v2
