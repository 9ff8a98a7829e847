#!/usr/bin/env bash
# Usage: build_jar.sh OUT.jar [SOURCES]
# SOURCES is a folder of classes that build on the runtime's, and go in the jar in their place.
# The classes use two of Android's only as types. stubs/ declares those, and stays out of the jar.
set -euo pipefail
here=$(dirname "$0")
classes=$(mktemp -d)
trap 'rm -rf "$classes"' EXIT

mapfile -d '' sources < <(find "${2:-$here/java}" -name '*.java' -print0)
javac --release 8 -encoding UTF-8 -Xlint:all,-options -Werror -implicit:none \
  -sourcepath "$here/stubs:$here/java" -d "$classes" "${sources[@]}"
mkdir -p "$(dirname "$1")"
jar --create --file "$1" -C "$classes" .
