#!/bin/sh
# Builds the four compiled stamps into build/. The scripts need no building.
set -eu
cd "$(dirname "$0")"
mkdir -p build
target=${CARGO_TARGET_DIR:-rust/target}

cc -std=c11 -shared -fPIC -I ../../../sdk/include c/stamp_c.c -o build/stamp_c.so
c++ -std=c++20 -shared -fPIC -I ../../../sdk/include cpp/stamp_cpp.cpp -o build/stamp_cpp.so
cargo build --quiet --manifest-path rust/Cargo.toml --target-dir "$target"
cp "$target/debug/libstamp_rust.so" build/stamp_rust.so
cd go
go build -buildmode=c-shared -o ../build/stamp_go.so
