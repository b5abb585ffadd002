name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    # A Debian image, because Ubuntu ships Chromium only as a snap.
    container: rust:1.95-bookworm
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: apt-get update && apt-get install -y python3-venv
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run
