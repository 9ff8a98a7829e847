#!/usr/bin/env bash
# Checks format, lint and types.
# clang-tidy reads the builds that `ci/test.sh host arm packages` makes.
set -euo pipefail
cd "$(dirname "$0")/.."
source ci/packages.sh
install_packages "${lint_packages[@]}"
install_python_packages

sources() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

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

build/venv/bin/python ci/tidy.py
sources 'examples/*.c' 'examples/*.cc' 'tests/compatibility/*.c' |
  xargs -0 -I{} clang-tidy-19 --quiet {} -- -Idabnn/include -Itrain/include -fno-caret-diagnostics
clang-tidy-19 --quiet dabnn/dsp/skel/*.c tests/dsp/guest.c -- --target=hexagon-unknown-none-elf \
  -mv66 -mhvx -mhvx-length=128b -ffreestanding -fno-caret-diagnostics
echo "lint: clean"
