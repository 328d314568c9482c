#!/usr/bin/env bash
# Installs what the forge tests need into .tools/: gh, glab and GitHub's published GraphQL schema.
# They also need ssh, to read a host alias.
set -euo pipefail

GH=2.102.0
GLAB=1.91.0
SCHEMA=16.0.0

tools="$(cd "$(dirname "$0")/../.." && pwd)/.tools"
clients="$tools/forge-clients-$GH-$GLAB"
schema="$tools/github-schema-$SCHEMA"
mkdir -p "$tools/bin"

if ! command -v ssh >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends openssh-client
fi

if [ ! -x "$clients/bin/glab" ]; then
    micromamba create --quiet --yes --prefix "$clients" --override-channels --channel conda-forge \
        "gh=$GH" "glab=$GLAB"
fi
ln -sf "$clients/bin/gh" "$clients/bin/glab" "$tools/bin/"

sdl="$schema/node_modules/@octokit/graphql-schema/schema.graphql"
if [ ! -f "$sdl" ]; then
    npm install --silent --ignore-scripts --prefix "$schema" "@octokit/graphql-schema@$SCHEMA"
fi
ln -sf "$sdl" "$tools/github-schema.graphql"
