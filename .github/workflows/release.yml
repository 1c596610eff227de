# A tag such as v0.1.0 makes a draft release, with an archive for each system.
# Started by hand, the workflow only builds the archives.
name: Release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  archive:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: rustup toolchain install stable --profile minimal --no-self-update && rustup default stable
      - run: python tools/release.py
      - name: Check that the tag is planlog's version
        if: github.ref_type == 'tag'
        run: ls target/archives/"planlog-${GITHUB_REF_NAME#v}"-*
      - name: Run the tour
        run: PLANLOG="target/$(rustc --print host-tuple)/release/planlog" sh examples/tour.sh
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: target/archives/
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: archive
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" planlog-* --draft --verify-tag --notes "See CHANGELOG.md."
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
