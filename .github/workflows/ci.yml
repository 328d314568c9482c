name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  linux:
    name: Linux
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      # .ci/install/ needs npm for the agent CLIs, and micromamba for gh and glab.
      - uses: actions/setup-node@v5
        with:
          node-version: "20"
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: ${{ runner.temp }}/bin/micromamba
          init-shell: none
      - name: Put micromamba on PATH
        run: echo "$RUNNER_TEMP/bin" >>"$GITHUB_PATH"
      # Ubuntu 24.04 restricts user namespaces, which the sandboxes of Chromium and Codex need.
      - name: Allow user namespaces
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  # Not yet run: the tests have never been run on macOS, so a failure here does not fail the
  # workflow. Once the job has passed, remove `continue-on-error` and the words in its name.
  macos:
    name: macOS (not yet run)
    runs-on: macos-15
    timeout-minutes: 30
    continue-on-error: true
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      # .ci/run installs with apt, which macOS lacks.
      - run: tests/run --quick
