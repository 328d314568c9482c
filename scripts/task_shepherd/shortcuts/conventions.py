"""How a repository is usually tested and set up, as far as its files tell."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from task_shepherd.shortcuts.python_setup import PythonProject, installed, text_of
from task_shepherd.system.git.checkouts import checkout_around
from task_shepherd.system.git.files import ignored_entries

# By lock file. An install that rewrote it would leave the worktree dirty.
_NODE_MANAGERS = {
    "pnpm-lock.yaml": ("pnpm test", "pnpm install --frozen-lockfile"),
    "yarn.lock": ("yarn test", "yarn install --frozen-lockfile"),
    "bun.lock": ("bun run test", "bun install --frozen-lockfile"),
    "bun.lockb": ("bun run test", "bun install --frozen-lockfile"),
    "package-lock.json": ("npm test", "npm ci"),
    "npm-shrinkwrap.json": ("npm test", "npm ci"),
    "package.json": ("npm test", "npm install --no-package-lock"),
}
_WITHOUT_LOCK = {
    "pnpm": ("pnpm test", "pnpm install --no-lockfile"),
    "yarn": ("yarn test", "yarn install --no-lockfile"),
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

    def setup_warnings(self) -> list[str]:
        """One for each program of the set-up that is not on PATH."""
        starts = (re.match(r"(?:env (?:-u \w+ |\w+=\S* )*)?(\S+)", each) for each in self.setup)
        # One with a path is made by an earlier command.
        programs = dict.fromkeys(each[1] for each in starts if each and "/" not in each[1])
        return [
            f"`{each}` is not on PATH, so the worktree's set-up will fail. "
            "Install it, or change `worktree.setup` in the plan."
            for each in programs
            if not installed(each)
        ]


def usual(checkout: Path) -> Conventions:
    ignored = ignored_entries(checkout) if checkout_around(checkout) else []
    found = [_node(checkout, ignored), _python(checkout, ignored)]
    by_file = (command for name, command in _BY_FILE.items() if any(checkout.glob(name)))
    tests = [_recipe(checkout), *(each.test for each in found), *by_file]
    setup = [command for each in found for command in each.setup]
    return Conventions(next(filter(None, tests), ""), setup, _env_files(ignored))


def _recipe(root: Path) -> str:
    for name, program in _RECIPE_FILES.items():
        if re.search(r"^@?test\s*:(?!=)", text_of(root / name), re.MULTILINE):
            return f"{program} test"
    return ""


def _node(root: Path, ignored: list[str]) -> Conventions:
    manifest = _manifest(root / "package.json")
    if not manifest:
        return Conventions()
    test, install = _node_manager(root, str(manifest.get("packageManager", "")), ignored)
    scripts = manifest.get("scripts")
    script = str(scripts.get("test", "")) if isinstance(scripts, dict) else ""
    needs_install = any(map(manifest.get, ("dependencies", "devDependencies", "workspaces")))
    # `npm init` writes a test script that only fails.
    tested = script and "no test specified" not in script
    setup = [install] if needs_install else []
    if _builds_apart(scripts) and _imports_built_files(root, ignored):
        setup.append(f"{install.split()[0]} run build")
    return Conventions(test if tested else "", setup)


def _builds_apart(scripts: object) -> bool:
    """Whether there is a `build` script that installing does not run."""
    if not isinstance(scripts, dict) or "build" not in scripts:
        return False
    return not any("build" in str(scripts.get(each)) for each in ("prepare", "postinstall"))


def _imports_built_files(root: Path, ignored: list[str]) -> bool:
    """Whether a workspace's package is imported from an ignored folder, which a worktree lacks."""
    for folder in (Path(each) for each in ignored if each.endswith("/")):
        if folder.parent.parts:
            package = _manifest(root / folder.parent / "package.json")
            entries = json.dumps([package.get(key) for key in ("main", "module", "exports")])
            if re.search(rf'"(\./)?{re.escape(folder.name)}/', entries):
                return True
    return False


def _node_manager(root: Path, declared: str, ignored: list[str]) -> tuple[str, str]:
    """The test and install commands, by `packageManager` where there is one, else by lock file."""
    # A lock file that git ignores will not be in the worktree.
    kept = set(_NODE_MANAGERS) - set(ignored)
    present = [
        both for name, both in _NODE_MANAGERS.items() if name in kept and (root / name).exists()
    ]
    name = declared.partition("@")[0] or ("pnpm" if (root / "pnpm-workspace.yaml").exists() else "")
    named = [both for both in present if both[0].startswith(f"{name} ")]
    test, install = named[0] if named else _WITHOUT_LOCK.get(name, present[0])
    # Yarn 2 renamed the flag.
    if (root / ".yarnrc.yml").exists() or re.match(r"yarn@(?!1\.)", declared):
        modern = "yarn install --immutable" if (root / "yarn.lock").exists() else "yarn install"
        return test, modern if install.startswith("yarn") else install
    return test, install


def _python(root: Path, ignored: list[str]) -> Conventions:
    settings = "".join(text_of(root / name) for name in ("pyproject.toml", "setup.cfg", "tox.ini"))
    configured = "pytest" in settings or (root / "pytest.ini").exists()
    tested = configured or any(any(root.glob(each)) for each in _PYTHON_TESTS)
    project = PythonProject(root, ignored)
    # As a module it imports the worktree's code first, whatever is installed.
    test = "python3 -m pytest"
    if project.uses_uv or project.uses_poetry:
        test = "uv run pytest" if project.uses_uv else "poetry run pytest"
    return Conventions(test if tested else "", project.setup(needs_pytest=tested))


def _env_files(ignored: list[str]) -> list[str]:
    return [
        f"/{path}" if "/" not in path else path
        for path in ignored
        if re.fullmatch(r"([\w./-]+/)?\.env(\.[\w.-]+)?", path)
    ]


def _manifest(path: Path) -> dict[str, object]:
    try:
        manifest = json.loads(text_of(path))
    except ValueError:
        return {}
    return manifest if isinstance(manifest, dict) else {}
