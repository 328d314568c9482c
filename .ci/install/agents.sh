#!/usr/bin/env bash
# Installs the agent CLIs that the tests drive against a scripted model. Needs Node.js 20 and npm.
set -euo pipefail

tools="$(cd "$(dirname "$0")/../.." && pwd)/.tools"
packages=(
  @anthropic-ai/claude-code@2.1.358
  @openai/codex@0.177.3
  @google/gemini-cli@0.72.0
  opencode-ai@1.19.5
)

mkdir -p "$tools/agents" "$tools/bin"
if [[ "$(cat "$tools/agents/installed" 2>/dev/null)" != "${packages[*]}" ]]; then
  npm install --prefix "$tools/agents" --save-exact --no-package-lock --no-audit --no-fund \
    "${packages[@]}"
  echo "${packages[*]}" >"$tools/agents/installed"
fi
for command in claude codex gemini opencode; do
  ln -sfn "../agents/node_modules/.bin/$command" "$tools/bin/$command"
done
