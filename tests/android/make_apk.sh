#!/usr/bin/env bash
# Usage: make_apk.sh SKEL_FOLDER OUT.apk
# A real, aligned APK with the AAR's manifest, and one model both stored and compressed.
set -euo pipefail
root=$(dirname "$0")/../..
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/assets/dabnn"
cp "$1"/*_skel.so "$work/assets/dabnn"
cp "$root/tests/compatibility/format1/classifier.dab" "$work/assets/stored.dab"
cp "$root/tests/compatibility/original/layers.dab" "$work/assets/original.dab"
cp "$work/assets/stored.dab" "$work/assets/compressed.bin"
# Debian's framework is older than <uses-native-library>.
aapt2 link -I /usr/share/android-framework-res/framework-res.apk --warn-manifest-validation \
  --manifest "$root/dabnn/jni/aar/AndroidManifest.xml" -A "$work/assets" -0 .dab -o "$work/raw.apk"
zipalign -f 4 "$work/raw.apk" "$2"
