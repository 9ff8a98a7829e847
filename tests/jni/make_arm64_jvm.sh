#!/usr/bin/env bash
# Makes build/jvm-arm64/java, which starts Debian's arm64 JVM under qemu-user.
set -euo pipefail
cd "$(dirname "$0")/../.."
source ci/packages.sh
root=$PWD/build/jvm-arm64
unpack_packages arm64 "$root" openjdk-17-jre-headless libc6 libgcc-s1 libstdc++6 zlib1g
cat >"$root/java" <<'END'
#!/bin/sh
root=$(dirname "$0")
exec qemu-aarch64 -L "$root" "$root/usr/lib/jvm/java-17-openjdk-arm64/bin/java" "$@"
END
chmod +x "$root/java"
