#!/usr/bin/env bash
# Usage: ANDROID_NDK=FOLDER ci/build_aar.sh [PRESET...]
# Makes build/dabnn.aar, by default for all three ABIs.
set -euo pipefail
cd "$(dirname "$0")/.."
if [[ ! -f ${ANDROID_NDK:-}/source.properties ]]; then
  echo "Set ANDROID_NDK to the NDK's folder, such as ~/Android/Sdk/ndk/28.2.13676358" >&2
  exit 1
fi
(($#)) || set -- android-arm64 android-armv7 android-x86_64
source ci/packages.sh
install_packages cmake ninja-build flatbuffers-compiler libflatbuffers-dev libcli11-dev \
  nlohmann-json3-dev libstb-dev clang-19 lld-19 default-jdk-headless python3

for preset in hexagon "$@"; do
  target=dabnn_jni
  [[ $preset != hexagon ]] || target=dabnn_skels
  cmake --preset "$preset" --fresh --log-level=WARNING >/dev/null
  cmake --build --preset "$preset" --target "$target" -- --quiet
done
dabnn/jni/build_jar.sh build/classes.jar
python3 ci/pack_aar.py build/dabnn.aar --ndk "$ANDROID_NDK" --jar build/classes.jar \
  --skels build/hexagon/bin "${@/#/build/}"
