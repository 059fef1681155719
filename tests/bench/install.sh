#!/usr/bin/env bash
# Installs and builds what the benchmark needs. Usage: install.sh [SYSTEM | endurance | nats-server | chart]...
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../scripts/common.sh"

peers=$root/tests/bench/peers
built=$root/build/bench
mkdir -p "$built"

build_targets() {
  install_build_packages doctest-dev
  configure build -DPLUGBAY_TESTS=ON
  build build "$@"
}

# build_crate PACKAGE PROFILE
build_crate() {
  # shellcheck disable=SC2119
  install_cargo
  cargo build --locked --manifest-path "$peers/rust/Cargo.toml" --target-dir "$built/cargo" \
    --package "$1" --profile "$2"
}

for part in "$@"; do
  case $part in
    plugbay | plugbay-memory) build_targets plugbay bundled_plugins bench_plugins ;;
    socketpair) build_targets socketpair_peer ;;
    jetstream) build_targets jetstream_peer ;;
    nats-server) unpack_nats_server ;;
    caf)
      install_packages libcaf-dev
      build_targets caf_peer caf_hello
      ;;
    erlang)
      install_packages erlang-base
      mkdir -p "$built/erlang"
      erlc -Werror -o "$built/erlang" "$peers"/erlang/*.erl
      ;;
    tokio) build_crate tokio-peer release ;;
    mofa)
      install_packages libssl-dev pkg-config
      build_crate mofa-peer mofa
      ;;
    autogen | langgraph | chart) install_venv "$built/venv" "$root/tests/bench/requirements.txt" ;;
    mcp-python) install_venv "$root/build-interop/venv" "$root/tests/interop/requirements.txt" ;;
    endurance)
      install_packages dict-gcide
      build_targets all
      ;;
    *)
      echo "There is nothing to install for $part." >&2
      exit 2
      ;;
  esac
done
