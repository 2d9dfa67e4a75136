# This workflow passes actionlint, and has never run: the project has no host yet.
name: Release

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
    name: Archives and wheels
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: scripts/release
      - name: The tag names this version
        if: github.ref_type == 'tag'
        run: ls "dist/gpuvet-${GITHUB_REF_NAME#v}.tar.gz"
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist

  suite:
    name: The test suite
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run

  installed:
    name: Installed on ${{ matrix.target }}
    needs: build
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: linux-x86_64, runner: ubuntu-22.04 }
          - { target: linux-aarch64, runner: ubuntu-22.04-arm }
          - { target: windows-amd64, runner: windows-2022 }
          - { target: windows-arm64, runner: windows-11-arm }
          - { target: macos-arm64, runner: macos-14 }
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - run: python -m pip install --no-index --find-links dist --only-binary gpuvet gpuvet
      - run: python tests/installed/check.py -v
      - name: The archive's executable, alone
        run: |
          python -c 'import shutil, sys; shutil.unpack_archive(sys.argv[1])' dist/*-${{ matrix.target }}.*
          mkdir alone && cp gpuvet-*/bin/gpuvet* alone
          PATH=$PWD/alone:$PATH python tests/installed/check.py -v Command

  draft:
    name: Draft the release
    if: github.ref_type == 'tag'
    needs: [suite, installed]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - run: gh release create "$GITHUB_REF_NAME" --draft --notes-file CHANGELOG.md dist/*
        env:
          GH_TOKEN: ${{ github.token }}
