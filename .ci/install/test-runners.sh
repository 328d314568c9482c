#!/usr/bin/env bash
# Installs the test runners whose output the checks count: vitest, jest, mocha, go and cargo.
# Prettier comes with them, as a check that reads every file.
set -euo pipefail

GO=1.24
packages=(vitest@3.2.4 vite@6.3.5 jest@29.7.0 mocha@11.7.1 prettier@3.6.2)

mkdir -p "$(dirname "$0")/../../.tools/bin"
# Beside the real folder, so that the links hold where `bin` is itself a link.
tools="$(cd -P "$(dirname "$0")/../../.tools/bin" && cd .. && pwd)"

runners="$tools/test-runners"
if [[ "$(cat "$runners/installed" 2>/dev/null)" != "${packages[*]}" ]]; then
  mkdir -p "$runners"
  npm install --prefix "$runners" --save-exact --no-package-lock --no-audit --no-fund \
    "${packages[@]}"
  echo "${packages[*]}" >"$runners/installed"
fi
for command in vitest jest mocha prettier; do
  ln -sfn "../test-runners/node_modules/.bin/$command" "$tools/bin/$command"
done

from_conda_forge() {
  micromamba create --quiet --yes --prefix "$tools/$1" --override-channels --channel conda-forge "$2"
}

[ -x "$tools/go-$GO/bin/go" ] || from_conda_forge "go-$GO" "go-nocgo=$GO"
ln -sfn "../go-$GO/bin/go" "$tools/bin/go"

if ! command -v cargo >/dev/null; then
  [ -x "$tools/rust/bin/cargo" ] || from_conda_forge rust rust
  ln -sf ../rust/bin/{cargo,rustc,rustdoc} "$tools/bin/"
fi
