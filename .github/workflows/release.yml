# For a tag, builds and tries the packages on each system, and attaches them to a draft release.
# Started by hand, it stops short of the release. It uploads to no package registry.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # Each builds for itself, so that it can run what it built.
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: |
          rustup toolchain install 1.95 --profile minimal
          rustup default 1.95
          python -m pip install maturin==1.17.0
      - name: Compare the tag with the version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(cargo pkgid | sed 's/.*[#@]//')"
      - run: packaging/build.sh
      - run: packaging/try.sh target/packages
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.runner }}
          path: target/packages/kanban*

  release:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          path: built
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          # One after another, because every system has made the main npm package.
          mkdir packages
          for system in built/*/; do cp "$system"* packages/; done
          cd packages
          sha256sum kanban* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./*
