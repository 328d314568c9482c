"""How a repository is usually tested and set up, as far as its files tell."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from task_shepherd.errors import BadInput
from task_shepherd.system.files import read_text
from task_shepherd.system.git.files import ignored_entries

# By lock file. An install that rewrote it would leave the worktree dirty.
_NODE_MANAGERS = {
    "pnpm-lock.yaml": ("pnpm test", "pnpm install --frozen-lockfile"),
    "yarn.lock": ("yarn test", "yarn install --frozen-lockfile"),
    "bun.lock": ("bun run test", "bun install --frozen-lockfile"),
    "bun.lockb": ("bun run test", "bun install --frozen-lockfile"),
    "package-lock.json": ("npm test", "npm ci"),
    "package.json": ("npm test", "npm install --no-package-lock"),
}
_BY_FILE = {
    "Cargo.toml": "cargo test",
    "go.mod": "go test ./...",
    "gradlew": "./gradlew test",
    "build.gradle": "gradle test",
    "build.gradle.kts": "gradle test",
    "mvnw": "./mvnw test",
    "pom.xml": "mvn test",
    "mix.exs": "mix test",
    "Package.swift": "swift test",
    ".rspec": "bundle exec rspec",
    "*.sln": "dotnet test",
}
_RECIPE_FILES = {"Makefile": "make", "GNUmakefile": "make", "justfile": "just", "Justfile": "just"}
_PYTHON_TESTS = ("test_*.py", "*_test.py", "test*/**/test_*.py", "test*/**/*_test.py")


class Conventions(NamedTuple):
    test: str = ""
    # What a fresh worktree needs before the tests can run in it.
    setup: Sequence[str] = ()
    copy: Sequence[str] = ()


def usual(checkout: Path) -> Conventions:
    found = [_node(checkout), _python(checkout)]
    by_file = (command for name, command in _BY_FILE.items() if any(checkout.glob(name)))
    tests = [_recipe(checkout), *(each.test for each in found), *by_file]
    setup = [command for each in found for command in each.setup]
    return Conventions(next(filter(None, tests), ""), setup, _ignored_env_files(checkout))


def _recipe(root: Path) -> str:
    for name, program in _RECIPE_FILES.items():
        if re.search(r"^@?test\s*:(?!=)", _text(root / name), re.MULTILINE):
            return f"{program} test"
    return ""


def _node(root: Path) -> Conventions:
    manifest = _manifest(root / "package.json")
    if not manifest:
        return Conventions()
    test, install = next(both for name, both in _NODE_MANAGERS.items() if (root / name).exists())
    scripts = manifest.get("scripts")
    script = str(scripts.get("test", "")) if isinstance(scripts, dict) else ""
    needs_install = any(map(manifest.get, ("dependencies", "devDependencies", "workspaces")))
    # `npm init` writes a test script that only fails.
    tested = script and "no test specified" not in script
    return Conventions(test if tested else "", [install] if needs_install else [])


def _python(root: Path) -> Conventions:
    settings = "".join(_text(root / name) for name in ("pyproject.toml", "setup.cfg", "tox.ini"))
    configured = "pytest" in settings or (root / "pytest.ini").exists()
    if not configured and not any(any(root.glob(each)) for each in _PYTHON_TESTS):
        return Conventions()
    if (root / "uv.lock").exists():
        return Conventions("uv run pytest")
    if (root / "poetry.lock").exists():
        return Conventions("poetry run pytest", ["poetry install"])
    # As a module it imports the worktree's code first, whatever is installed.
    return Conventions("python3 -m pytest")


def _ignored_env_files(root: Path) -> list[str]:
    return [
        f"/{path}" if "/" not in path else path
        for path in ignored_entries(root)
        if re.fullmatch(r"([\w./-]+/)?\.env(\.[\w.-]+)?", path)
    ]


def _manifest(path: Path) -> dict[str, object]:
    try:
        manifest = json.loads(_text(path))
    except ValueError:
        return {}
    return manifest if isinstance(manifest, dict) else {}


def _text(path: Path) -> str:
    """The file's text, or nothing if it is missing or unreadable."""
    try:
        return read_text(path)
    except BadInput:
        return ""
