#!/usr/bin/env bash
# Builds dabnn, converts the example network, and prints its accuracy, size and latency.
set -euo pipefail
cd "$(dirname "$0")/.."
source ci/packages.sh
install_packages "${build_packages[@]}"

echo "Building (the first time takes a few minutes)..."
cmake --preset demo --log-level=WARNING >/dev/null
cmake --build --preset demo --parallel "$(nproc)" -- --quiet

example=examples/fashion_mnist
model=build/demo/fashion_mnist.dab
show() {
  printf '\n$ %s\n' "$*"
  "$@"
}
show build/demo/bin/onnx2bnn $example/model.onnx $model --divide-by 1 \
  --label-names $example/label_names.txt
show build/demo/bin/dabnn run $model $example/sample.png
show build/demo/bin/dabnn eval $model $example/images.npy --labels $example/labels.npy
show build/demo/bin/dabnn bench $model
