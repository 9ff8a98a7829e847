#!/usr/bin/env bash
# Usage: ci/fuzz.sh [SECONDS [TARGET...]], after ci/test.sh has made its builds.
# With no time it makes a short, seeded pass. Otherwise its corpus grows from run to run.
# Keep what it finds in tests/fuzz/findings/TARGET/, where every build replays it.
set -euo pipefail
cd "$(dirname "$0")/.."
if (($#)); then
  corpus=build/fuzz/corpus
  flags=("-max_total_time=$1")
  mutants=50000
  shift
else
  corpus=build/fuzz/short
  flags=(-seed=1 -runs=10000)
  mutants=3000
  rm -rf $corpus
fi
(($#)) || set -- dab legacy onnx npy skel

build/venv/bin/python tests/fuzz/make_seeds.py build/release/bin/onnx2bnn $corpus $mutants
for target in "$@"; do
  log=build/fuzz/$target.log
  if ! "build/asan/bin/fuzz_$target" "${flags[@]}" -max_len=20000 -timeout=60 -malloc_limit_mb=512 \
    -artifact_prefix="build/fuzz/$target-" "$corpus/$target" 2>"$log"; then
    tail -n 60 "$log"
    exit 1
  fi
  echo "fuzz $target: $(tail -n 1 "$log")"
done
