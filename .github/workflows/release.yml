name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/ci.yml

  publish:
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: 1.26.x
          check-latest: true
          cache: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: scripts/install-tools.sh goreleaser
      - run: .tools/bin/goreleaser release --clean
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - run: packaging/installers.sh dist "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
      - run: gh release upload "$GITHUB_REF_NAME" dist/*.tgz dist/autobuild.rb dist/install.sh
        env:
          GH_TOKEN: ${{ github.token }}
