# Builds the sdist, and a wheel and a binary for each system, and tries each on the system that built
# it. A tag such as v0.2.0 also attaches them to a draft release. Nothing is uploaded to a registry.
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
    name: ${{ matrix.system }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: linux-x86_64, runner: ubuntu-24.04 }
          - { system: linux-aarch64, runner: ubuntu-24.04-arm }
          - { system: macos-aarch64, runner: macos-15 }
          - { system: macos-x86_64, runner: macos-15-intel }
          - { system: windows-x86_64, runner: windows-2025 }
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # The oldest Python that the package supports. The wheel serves every later one too.
      - uses: actions/setup-python@v6
        with:
          python-version: "3.10"
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          args: --release --out dist
          rust-toolchain: stable
          manylinux: "2_28"
          # The binary is built in the wheel's container, so that it too needs only glibc 2.28.
          before-script-linux: cargo build --release --locked
      - name: Build the binary
        if: runner.os != 'Linux'
        run: cargo build --release --locked
      - name: Try the wheel and the binary
        run: |
          python -m pip install dist/*.whl
          python .ci/smoke.py data/samples
          python .ci/smoke.py data/samples target/release/posemill
      - name: Pack the binary
        env:
          NAME: posemill-${{ matrix.system }}
        run: |
          mkdir -p packed "$NAME"
          cp dist/*.whl packed
          cp README.md CHANGELOG.md LICENSE-* "$NAME"
          if [ "$RUNNER_OS" = Windows ]; then
            cp target/release/posemill.exe "$NAME"
            python -m zipfile --create "packed/$NAME.zip" "$NAME"
          else
            cp target/release/posemill "$NAME"
            tar -czf "packed/$NAME.tar.gz" "$NAME"
          fi
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.system }}
          path: packed
          if-no-files-found: error

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - uses: actions/upload-artifact@v5
        with:
          name: sdist
          path: dist
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: [build, sdist]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          path: dist
          merge-multiple: true
      - name: Check that the tag names this version
        run: ls "dist/posemill-${GITHUB_REF_NAME#v}.tar.gz"
      - name: Make a draft release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag \
            --title "posemill ${GITHUB_REF_NAME#v}" --notes "CHANGELOG.md lists what is new and how to upgrade."
