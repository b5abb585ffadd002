# shellcheck shell=bash
# Functions with which the scripts in this folder install what they need.

# Installs those of the named Debian packages that are absent.
install_packages() {
  local missing=() sudo=() package
  for package in "$@"; do
    [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>&1) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Gives cargo the standard library of a target. Where rustup cannot fetch it, cargo builds it from
# conda-forge's copy of the source.
use_target() {
  if rustup target add "$1"; then
    return
  fi
  local version source
  version=$(rustc --version | cut -d ' ' -f 2)
  source=${CARGO_TARGET_DIR:-$PWD/target}/rust-src-$version
  [[ -d $source ]] ||
    micromamba create --yes --quiet --no-deps --prefix "$source" -c conda-forge "rust-src=$version"
  export RUSTC_BOOTSTRAP=1 CARGO_UNSTABLE_BUILD_STD=std
  export __CARGO_TESTS_ONLY_SRC_ROOT=$source/lib/rustlib/src/rust/library
}

# Makes the folder $scratch, which goes when the script ends, and moves HOME into it.
use_scratch_home() {
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  export CARGO_HOME=${CARGO_HOME:-$HOME/.cargo} RUSTUP_HOME=${RUSTUP_HOME:-$HOME/.rustup}
  export HOME=$scratch/home
  mkdir "$HOME"
}

# Builds the first-party drop-ins for a target, and copies them to $scratch/drop-ins.
build_drop_ins() {
  local packages=(--package harnesslens) plugin
  for plugin in adapters/*/plugin; do
    packages+=(--package "harnesslens-$(basename "$(dirname "$plugin")")-plugin")
  done
  # Asking for examples turns on the dev-dependencies' features, so the tests use the same builds.
  cargo build --locked --target "$1" --lib --examples "${packages[@]}"
  mkdir "$scratch/drop-ins"
  find "${CARGO_TARGET_DIR:-target}/$1/debug" -maxdepth 1 \
    \( -name '*_plugin.so' -o -name '*_plugin.dll' \) -exec cp {} "$scratch/drop-ins" \;
}
