# Makes the files of a release, and keeps them with the run. It publishes nothing.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # Ubuntu 22.04 has glibc 2.35, the oldest that is supported.
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-22.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-22.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-pc-windows-msvc, runner: windows-2022 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/tools
      - run: cargo xtask dist --target ${{ matrix.target }}
      - name: Test Rust, Python, Node, the packed files and, except on Windows, C and C++
        run: cargo xtask test
      - name: Train the wheel, and test it again
        if: matrix.target == 'x86_64-unknown-linux-gnu'
        run: |
          rustup component add llvm-tools
          cargo xtask dist --only wheel --trained
          .venv/bin/pip install --force-reinstall --no-deps dist/wheels/*.whl
          .venv/bin/pytest --quiet tests/python
      - uses: actions/upload-artifact@v4
        with:
          name: built-${{ matrix.target }}
          path: |
            dist/wheels
            node/native
          if-no-files-found: error

  pack:
    needs: build
    runs-on: ubuntu-22.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/tools
      - uses: actions/download-artifact@v4
        with:
          pattern: built-*
          merge-multiple: true
      - run: cargo xtask pack --all
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: dist/release
          if-no-files-found: error

  install:
    needs: pack
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15-intel, macos-15, windows-2022]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/tools
      - uses: actions/download-artifact@v4
        with:
          name: release
          path: dist/release
      - run: cargo xtask test-install
