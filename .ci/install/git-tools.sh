#!/usr/bin/env bash
# Installs what the table of repository kinds needs into .tools/repositories/: a git that has
# reftable, git-lfs, pre-commit and husky with lint-staged. Needs Node.js 20 and npm.
set -euo pipefail

GIT=2.56.0
LFS=3.7.1
PRE_COMMIT=4.7.0
HUSKY=9.1.7
LINT_STAGED=15.5.2

# Not .tools/bin, which is on other tests' PATH: those run on the machine's own, older git.
tools="$(cd "$(dirname "$0")/../.." && pwd)/.tools/repositories"
git="$tools/git-$GIT-$LFS"
pre_commit="$tools/pre-commit-$PRE_COMMIT"
husky="$tools/husky-$HUSKY-$LINT_STAGED"
mkdir -p "$tools/bin"

if [ ! -x "$git/bin/git-lfs" ]; then
    micromamba create --quiet --yes --prefix "$git" --override-channels --channel conda-forge \
        "git=$GIT" "git-lfs=$LFS"
fi
if [ ! -x "$pre_commit/bin/pre-commit" ]; then
    python3 -m venv "$pre_commit"
    "$pre_commit/bin/pip" install --quiet "pre-commit==$PRE_COMMIT"
fi
if [ ! -x "$husky/node_modules/.bin/lint-staged" ]; then
    npm install --silent --ignore-scripts --no-package-lock --prefix "$husky" \
        "husky@$HUSKY" "lint-staged@$LINT_STAGED"
fi
ln -sf "$git"/bin/{git,git-lfs} "$pre_commit/bin/pre-commit" \
    "$husky"/node_modules/.bin/{husky,lint-staged} "$tools/bin/"
