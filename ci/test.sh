#!/usr/bin/env bash
# Builds and runs every test: on this machine, and for both ARM targets under qemu-user.
set -euo pipefail
cd "$(dirname "$0")/.."
source ci/packages.sh

cross_compilers=(g++-arm-linux-gnueabihf)
[[ $(uname -m) == aarch64 ]] || cross_compilers+=(g++-aarch64-linux-gnu)
install_packages "${build_packages[@]}" "${cross_compilers[@]}" qemu-user googletest \
  libbenchmark-dev libonnx-testdata clang-19 lld-19
install_python_packages

for preset in release aarch64 armv7; do
  cmake --preset "$preset" -DDABNN_WERROR=ON --log-level=WARNING >/dev/null
  cmake --build --preset "$preset" --parallel "$(nproc)" -- --quiet
  ctest --preset "$preset" --parallel "$(nproc)"
done

# The DSP's tests above ran the release build's skel, which must be the one that ships.
cmake --preset hexagon --log-level=WARNING >/dev/null
cmake --build --preset hexagon -- --quiet
cmp build/{hexagon,release}/bin/libdabnn_v66_skel.so

build/venv/bin/pytest -q
for target in aarch64 armv7; do
  build/venv/bin/pytest -q --target="$target" --seeds=40 -k 'random_graph or real_export or int8'
done
