name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  version:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - uses: actions/checkout@v4
      - name: Check that the tag is the version in Cargo.toml
        run: |
          version=$(cargo metadata --no-deps --format-version 1 |
            jq -r '.packages[] | select(.name == "harnesslens") | .version')
          if [[ $GITHUB_REF_NAME != "v$version" ]]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but Cargo.toml has version $version."
            exit 1
          fi

  package:
    name: ${{ matrix.target }}
    needs: version
    strategy:
      fail-fast: false
      matrix:
        include:
          # A program needs the glibc that it was linked against. AlmaLinux 8 has 2.28.
          - target: x86_64-unknown-linux-gnu
            runner: ubuntu-24.04
            container: almalinux:8
            example: libharnesslens_example.so
          - target: aarch64-unknown-linux-gnu
            runner: ubuntu-24.04-arm
            container: almalinux:8
            example: libharnesslens_example.so
          - target: x86_64-apple-darwin
            runner: macos-15-intel
            example: libharnesslens_example.dylib
          - target: aarch64-apple-darwin
            runner: macos-15
            example: libharnesslens_example.dylib
          - target: x86_64-pc-windows-msvc
            runner: windows-2025
            example: harnesslens_example.dll
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 60
    env:
      # Otherwise the C code in the archive would ask for the runner's version of macOS.
      MACOSX_DEPLOYMENT_TARGET: "11.0"
      # Otherwise the program would need the Visual C++ runtime to be installed.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - name: Install the tools that the image lacks
        if: runner.os == 'Linux'
        run: |
          dnf install -y gcc git-core tar python3.11 python3.11-pip
          python3.11 -m venv /opt/python
          echo /opt/python/bin >> "$GITHUB_PATH"
      - uses: actions/setup-python@v5
        if: runner.os != 'Linux'
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: dtolnay/rust-toolchain@1.95.0
      - name: Keep the line ends of the repository
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4

      - name: Build the packages
        run: python scripts/package
      - name: Check that the runner built for the intended target
        run: ls dist/harnesslens-*-${{ matrix.target }}.*
      - name: Install and run them
        run: |
          cargo build --release --locked --lib --package harnesslens --package harnesslens-example
          python -m pip install --requirement packaging/tests/requirements.txt
          python -m pytest packaging/tests --packages=dist --example=target/release/${{ matrix.example }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  release:
    needs: package
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: built
      - name: Gather the packages under one checksum file
        run: |
          mkdir release
          # Every target builds npm's launcher, from the same files. The last copy is kept.
          for folder in built/*; do
            (cd "$folder" && sha256sum --check --strict SHA256SUMS)
            cp "$folder"/harnesslens-* release/
          done
          cd release
          sha256sum harnesslens-* > SHA256SUMS
      - name: Make the GitHub release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          options=(--verify-tag --generate-notes)
          if [[ $GITHUB_REF_NAME == *-* ]]; then options+=(--prerelease); fi
          gh release create "$GITHUB_REF_NAME" "${options[@]}" release/*
