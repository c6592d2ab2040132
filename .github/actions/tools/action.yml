name: tools
description: Installs the oldest Python and Node that are supported. The runners have Rust and CMake.

runs:
  using: composite
  steps:
    - uses: actions/setup-python@v5
      with:
        python-version: "3.11"
    - uses: actions/setup-node@v4
      with:
        node-version: "22"
