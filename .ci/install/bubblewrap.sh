#!/usr/bin/env bash
# Installs the distribution's bubblewrap, which makes the sandbox.
set -euo pipefail

if ! command -v bwrap >/dev/null; then
    as_root=()
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends bubblewrap
fi
