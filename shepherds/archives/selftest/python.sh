#!/bin/sh
# Python with scikit-learn. Its environment is in the user's cache, where no guard looks.
set -eu

requirement='scikit-learn>=1.3,<2'
cache=${XDG_CACHE_HOME:-$HOME/.cache}/task-shepherd
ready=$cache/selftest
unset PYTHONPATH PYTHONHOME PYTHONSAFEPATH PYTHONDONTWRITEBYTECODE

with_uv() {
    command -v "${UV:-uv}" >/dev/null &&
        "${UV:-uv}" -q venv --no-project "$1" &&
        "${UV:-uv}" -q pip install --python "$1/bin/python" "$requirement"
}

with_pip() {
    if python3 -m venv --clear "$1" >/dev/null; then
        "$1/bin/python" -m pip -q install --no-user --no-compile "$requirement"
    else
        # Debian's Python cannot put pip in a new environment until python3-venv is installed.
        python3 -m venv --clear --without-pip "$1" &&
            python3 -m pip -q --python "$1/bin/python" install --no-compile "$requirement"
    fi
}

if [ ! -x "$ready/bin/python" ]; then
    echo "Installing scikit-learn in $cache (once)." >&2
    mkdir -p "$cache"
    # Built aside and linked when whole, so neither a second caller nor a crash leaves half of one.
    fresh=$(mktemp -d "$ready-XXXXXX")
    if ! { with_uv "$fresh" || with_pip "$fresh"; } >&2; then
        rm -rf "$fresh"
        echo "Could not install scikit-learn. That needs uv or pip, and their index." >&2
        exit 1
    fi
    ln -sfn "$fresh" "$ready"
fi
exec "$ready/bin/python" "$@"
