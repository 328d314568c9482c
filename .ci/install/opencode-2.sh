#!/usr/bin/env bash
# Installs opencode 2, apart from version 1, whose command has the same name. Needs Node.js and npm.
set -euo pipefail

folder="$(cd "$(dirname "$0")/../.." && pwd)/.tools/opencode-2"
package=@opencode/cli@2.2.5

mkdir -p "$folder"
if [[ "$(cat "$folder/installed" 2>/dev/null)" != "$package" ]]; then
  npm install --prefix "$folder" --save-exact --no-package-lock --no-audit --no-fund "$package"
  echo "$package" >"$folder/installed"
fi
