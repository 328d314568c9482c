#!/usr/bin/env bash
# Installs the agents that the tests drive through the Agent Client Protocol. Needs npm and micromamba.
set -euo pipefail

tools="$(cd "$(dirname "$0")/../.." && pwd)/.tools"
home="$tools/acp-agents"
packages=(
  @github/copilot@1.0.102
  @qwen-code/qwen-code@0.24.4
)

mkdir -p "$home" "$tools/bin"
if [[ "$(cat "$home/installed" 2>/dev/null)" != "${packages[*]}" ]]; then
  # Qwen Code needs a newer Node.js than the other agents.
  micromamba create --yes --quiet --prefix "$home/node" --override-channels -c conda-forge nodejs=22
  npm install --prefix "$home" --save-exact --no-package-lock --no-audit --no-fund "${packages[@]}"
  echo "${packages[*]}" >"$home/installed"
fi
ln -sfn ../acp-agents/node_modules/.bin/copilot "$tools/bin/copilot"
rm -f "$tools/bin/qwen"
cat >"$tools/bin/qwen" <<WRAPPER
#!/bin/sh
exec "$home/node/bin/node" "$home/node_modules/.bin/qwen" "\$@"
WRAPPER
chmod +x "$tools/bin/qwen"
