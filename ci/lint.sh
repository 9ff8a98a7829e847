#!/usr/bin/env bash
# Checks format, lint and types. clang-tidy reads the builds that ci/test.sh makes.
set -euo pipefail
cd "$(dirname "$0")/.."
source ci/packages.sh
install_packages clang-format-19 clang-tidy-19 shellcheck git
install_python_packages

sources() { git ls-files -z --cached --others --exclude-standard -- "$@"; }
# Usage: tidy PRESET [FLAG...], with the files on standard input. The flags in a build are GCC's, and
# the build has already enforced its warnings.
tidy() {
  xargs -0 -n 1 -P "$(nproc)" clang-tidy-19 --quiet -p "build/$1" \
    --extra-arg=-Wno-error --extra-arg=-fno-caret-diagnostics "${@:2}"
}

sources '*.h' '*.cc' '*.c' '*.java' | xargs -0 clang-format-19 --dry-run --Werror
build/venv/bin/ruff format --check --quiet
build/venv/bin/ruff check --quiet
build/venv/bin/mypy
sources '*.sh' .ci/run | xargs -0 shellcheck --external-sources

# Debian has no actionlint, and conda-forge has.
PATH=$PATH:build/actionlint/bin
if ! command -v actionlint >/dev/null && command -v micromamba >/dev/null; then
  micromamba create --quiet --yes --prefix "$PWD/build/actionlint" --channel conda-forge actionlint
fi
if command -v actionlint >/dev/null; then
  actionlint
else
  echo "lint: the workflows are NOT checked. Install actionlint or micromamba." >&2
fi

elsewhere=(':!dabnn/kernels/aarch64' ':!dabnn/kernels/neon' ':!dabnn/python' ':!examples')
[[ $(uname -m) == x86_64 ]] || elsewhere+=(':!dabnn/kernels/x86')
sources '*.cc' "${elsewhere[@]}" | tidy release
sources 'dabnn/kernels/aarch64/*.cc' 'dabnn/kernels/neon/*.cc' | tidy aarch64
sources 'dabnn/kernels/neon/*.cc' | tidy armv7 --extra-arg=-march=armv7-a
sources 'dabnn/python/*.cc' | tidy python
sources 'examples/*.c' 'examples/*.cc' 'tests/compatibility/*.c' |
  xargs -0 -I{} clang-tidy-19 --quiet {} -- -Idabnn/include -fno-caret-diagnostics
clang-tidy-19 --quiet dabnn/dsp/skel/*.c tests/dsp/guest.c -- --target=hexagon-unknown-none-elf \
  -mv66 -mhvx -mhvx-length=128b -ffreestanding -fno-caret-diagnostics
echo "lint: clean"
