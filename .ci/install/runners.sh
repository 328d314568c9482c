#!/usr/bin/env bash
# Installs what checks and runs the files of `shepherd ci init` into .tools/: actionlint, zizmor,
# act and gitlab-ci-local. Needs npm and micromamba.
set -euo pipefail

programs=(actionlint=1.7.12 act=0.2.87 shellcheck=0.11.0 nodejs=22)
ZIZMOR=1.33.1
GITLAB_CI_LOCAL=4.75.1

tools="$(cd "$(dirname "$0")/../.." && pwd)/.tools"
home="$tools/runners"
wanted="${programs[*]} $ZIZMOR $GITLAB_CI_LOCAL"
mkdir -p "$home" "$tools/bin"

# gitlab-ci-local copies the project with it.
if ! command -v rsync >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends rsync
fi

if [[ "$(cat "$home/installed" 2>/dev/null)" != "$wanted" ]]; then
    micromamba create --quiet --yes --prefix "$home/conda" --override-channels \
        --channel conda-forge "${programs[@]}"
    python3 -m venv "$home/python"
    "$home/python/bin/pip" install --quiet "zizmor==$ZIZMOR"
    npm install --silent --ignore-scripts --no-package-lock --prefix "$home" \
        "gitlab-ci-local@$GITLAB_CI_LOCAL"
    echo "$wanted" >"$home/installed"
fi
ln -sf "$home"/conda/bin/{actionlint,act,shellcheck} "$home/python/bin/zizmor" "$tools/bin/"
cat >"$tools/bin/gitlab-ci-local" <<WRAPPER
#!/bin/sh
exec "$home/conda/bin/node" "$home/node_modules/.bin/gitlab-ci-local" "\$@"
WRAPPER
chmod +x "$tools/bin/gitlab-ci-local"
