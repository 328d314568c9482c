"""Builds the virtual environment for `tools/environment`, with the standard library alone."""

import compileall
import fcntl
import os
import subprocess
import sys
import venv
from importlib.util import find_spec
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent


def ensure(environment: Path, stamp: str, extra: str) -> None:
    """The stamps are written last, so a build that was cut short is done again."""
    environment.parent.mkdir(parents=True, exist_ok=True)
    with environment.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not is_ready(environment, f"{stamp}-run"):
            print(f"Setting up Task Shepherd in {environment} (once).", file=sys.stderr)
            venv.create(environment, clear=True, symlinks=True)
        if not is_ready(environment, f"{stamp}-{extra}"):
            install(environment, ".[dev]" if extra == "dev" else ".")
            compileall.compile_dir(CHECKOUT / "scripts" / "task_shepherd", quiet=2)
            for done in ("run", extra):
                (environment / f"{stamp}-{done}").touch()


def is_ready(environment: Path, stamp: str) -> bool:
    return (environment / stamp).exists() and (environment / "bin" / "python").exists()


def install(environment: Path, requirement: str) -> None:
    run([*pip_for(environment / "bin" / "python"), "install", "--no-user", "-e", requirement])


def pip_for(python: Path) -> list[str | Path]:
    # Installing a second pip takes about as long as installing the dependencies.
    if find_spec("pip"):
        return [sys.executable, "-I", "-m", "pip", "--python", python]
    if find_spec("ensurepip"):
        run([python, "-I", "-m", "ensurepip"])
        return [python, "-I", "-m", "pip"]
    sys.exit(f"{sys.executable} has no pip. Install it (Debian and Ubuntu: python3-venv).")


def run(command: list[str | Path]) -> None:
    # With the caller's PYTHONPATH, pip would take packages that it finds there for installed.
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=CHECKOUT, env=variables, capture_output=True)
    if done.returncode:
        sys.stderr.buffer.write(done.stdout[-2000:] + done.stderr[-4000:])
        sys.exit("Could not install the dependencies. Check that pip reaches its index, and retry.")


if __name__ == "__main__":
    try:
        ensure(Path(sys.argv[1]), *sys.argv[2:])
    except OSError as error:
        sys.exit(f"{error}. Set XDG_CACHE_HOME to a folder that you can write to, and retry.")
