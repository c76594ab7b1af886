name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: 1.26.x
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # The container tests are written for rootful podman, and Ubuntu keeps user namespaces from other users.
      - run: sudo env "PATH=$PATH" "GOCACHE=$(go env GOCACHE)" "GOMODCACHE=$(go env GOMODCACHE)" sh -c 'chown -R root . && .ci/run'
      - name: Give the files back, so that Go's caches can be saved
        if: always()
        run: sudo chown -R "$USER" . "$HOME/go" "$HOME/.cache"

  macos:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: 1.26.x
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # The tests' scripts are written for GNU's sed and touch.
      - run: |
          brew install coreutils gnu-sed fish tmux git-crypt
          echo "$(brew --prefix coreutils)/libexec/gnubin" >>"$GITHUB_PATH"
          echo "$(brew --prefix gnu-sed)/libexec/gnubin" >>"$GITHUB_PATH"
      # With CI unset, a test whose tool is missing skips. srt must not be: it is the sandbox here.
      - run: make tools && .tools/bin/srt --version
      - run: go vet ./... && env -u CI make test
