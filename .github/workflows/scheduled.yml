name: Scheduled

# The checks that take too long for every change.
on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  fuzz:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        target: [frames, json, lines, secrets, skim]
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install nightly --profile minimal
      - run: cargo install cargo-fuzz --locked
      - run: fuzz/run ${{ matrix.target }} 600
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: failing-input-${{ matrix.target }}
          path: fuzz/artifacts

  mutation:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal
      - run: cargo +1.95 test --locked --test integration drift::mutation -- --ignored --nocapture
