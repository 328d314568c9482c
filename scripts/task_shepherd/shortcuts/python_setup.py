"""The commands that give a worktree a Python environment of its own, in `.venv`."""

import os
import re
import shlex
import shutil
import tomllib
from collections.abc import Collection, Iterable
from importlib.metadata import distributions
from pathlib import Path

from task_shepherd.errors import BadInput
from task_shepherd.system.environment import user_environment
from task_shepherd.system.files import read_text

_CONDA_FILES = (
    "environment-dev.yml",
    "environment-dev.yaml",
    "environment.yml",
    "environment.yaml",
)
# Each works on an environment that is there already, too.
_CONDAS = {
    "conda": "env update -q --prune",
    "mamba": "env create -q -y",
    "micromamba": "create -q -y",
}
# Poetry would otherwise install into whichever environment is active.
_POETRY = "env -u VIRTUAL_ENV -u CONDA_PREFIX POETRY_VIRTUALENVS_IN_PROJECT=true poetry install"
_PIP = ".venv/bin/python -m pip install"
# The extras, groups and requirements files that development needs.
_FOR_TESTS = ("test", "tests", "testing", "dev", "develop", "development")
_REQUIREMENTS = re.compile(
    rf"requirements([-_/](base|common|{'|'.join(_FOR_TESTS)}))?\.txt"
    rf"|({'|'.join(_FOR_TESTS)})[-_/]requirements\.txt"
)
_INSTALLERS = {"pip", "setuptools", "wheel", "uv"}


class PythonProject:
    def __init__(self, root: Path, ignored: Collection[str]) -> None:
        self.root, self._ignored = root, ignored
        try:
            self._pyproject = tomllib.loads(text_of(root / "pyproject.toml"))
        except tomllib.TOMLDecodeError:
            self._pyproject = {}

    @property
    def uses_uv(self) -> bool:
        """Without uv, pip takes its place for a project that pip can install."""
        if not (self.root / "uv.lock").exists():
            return False
        return installed("uv") or not self._is_package

    @property
    def uses_poetry(self) -> bool:
        return (self.root / "poetry.lock").exists() or bool(self._table("tool", "poetry"))

    def setup(self, needs_pytest: bool) -> list[str]:
        """Empty where the project does not say what it needs."""
        extras = _for_tests(self._table("project", "optional-dependencies"))
        groups = _for_tests(self._table("dependency-groups"))
        if self.uses_uv:
            flags = [*_flags("--extra", extras), *_flags("--group", set(groups) - {"dev"})]
            frozen = [] if "uv.lock" in self._ignored else ["--frozen"]
            return [shlex.join(["uv", "sync", *frozen, *flags])]
        if self.uses_poetry:
            groups = _for_tests({**self._table("tool", "poetry", "group"), **dict.fromkeys(groups)})
            extras = extras or _for_tests(self._table("tool", "poetry", "extras"))
            return [" ".join([_POETRY, *_flags("--extras", extras), *_flags("--with", groups)])]
        return self._conda() or self._pip(extras, groups, needs_pytest)

    def _conda(self) -> list[str]:
        file = next((name for name in _CONDA_FILES if (self.root / name).exists()), "")
        program = next(filter(installed, _CONDAS), "")
        text = text_of(self.root / file) if file else ""
        if not (program and re.search(r"(?m)^dependencies:", text)):
            return []
        make = f"{program} {_CONDAS[program]} -p ./.venv -f {file}"
        installs_itself = re.search(r"""(?m)^\s*- ["']?(-e|--editable) """, text)
        return [make, f"{_PIP} -e ."] if self._is_package and not installs_itself else [make]

    def _pip(self, extras: list[str], groups: list[str], needs_pytest: bool) -> list[str]:
        files = sorted(
            name
            for path in (*self.root.glob("*requirements*.txt"), *self.root.glob("requirements/*"))
            if _REQUIREMENTS.fullmatch(name := path.relative_to(self.root).as_posix())
        )
        extras = extras or self._setuptools_extras()
        listed = [text_of(self.root / name) for name in files]
        lists = [
            self._table("project").get("dependencies"),
            *(self._table("project", "optional-dependencies").get(each) for each in extras),
            *(self._table("dependency-groups")[each] for each in groups),
        ]
        declared = _names([*"\n".join(listed).splitlines(), *re.findall(r"'(.*?)'", repr(lists))])
        environment = self._environment()
        loose = _installed_by_hand(environment, declared) if environment else []
        package = ["-e", f".[{','.join(extras)}]" if extras else "."] if self._is_package else []
        if not (package or files or loose):
            return []
        if needs_pytest and "pytest" not in declared | _names(loose):
            loose.append("pytest")
        # A file with hashes makes pip want them for all else in the same command.
        apart = any("--hash" in text for text in listed)
        required, rest = _flags("-r", files), [*package, *_flags("--group", groups), *loose]
        installs = [required, rest] if apart else [required + rest]
        return [
            f"{_python_of(environment)} -m venv .venv",
            *([f"{_PIP} 'pip>=25.1'"] if groups else []),
            *(f"{_PIP} {shlex.join(each)}" for each in installs if each),
        ]

    @property
    def _is_package(self) -> bool:
        """Whether pip can install it. An application's pyproject.toml often holds only settings."""
        built = self._table("build-system") or (self.root / "src").is_dir()
        named = self._table("project").get("name") or "[metadata]" in text_of(
            self.root / "setup.cfg"
        )
        own_folder = (self.root / str(named).replace("-", "_")).is_dir()
        return bool(named and (built or own_folder)) or "setup(" in text_of(self.root / "setup.py")

    def _setuptools_extras(self) -> list[str]:
        text = text_of(self.root / "setup.cfg") + text_of(self.root / "setup.py")
        after = text.partition("extras_require")[2]
        return _for_tests(re.findall(r"""(?m)(?:^|["'])(\w+)(?:["']\s*:| *=)""", after))

    def _environment(self) -> Path | None:
        """The virtual environment that the user has for this checkout."""
        return next((each.parent for each in sorted(self.root.glob("*/pyvenv.cfg"))), None)

    def _table(self, *route: str) -> dict[str, object]:
        found: object = self._pyproject
        for key in route:
            found = found.get(key) if isinstance(found, dict) else None
        return found if isinstance(found, dict) else {}


def text_of(path: Path) -> str:
    """The file's text, or nothing if it is missing or unreadable."""
    try:
        return read_text(path)
    except BadInput:
        return ""


def _for_tests(names: Iterable[str]) -> list[str]:
    return sorted(set(names) & set(_FOR_TESTS))


def _flags(flag: str, values: Iterable[str]) -> list[str]:
    return [word for value in sorted(values) for word in (flag, value)]


def _names(requirements: Iterable[str]) -> set[str]:
    found = (re.match(r"\s*(\w[\w.-]*)", each) for each in requirements)
    return {re.sub(r"[_.]", "-", each[1]).lower() for each in found if each}


def installed(program: str) -> bool:
    return bool(shutil.which(program, path=user_environment().get("PATH", os.defpath)))


def _python_of(environment: Path | None) -> str:
    """The same version as the user's environment has, if it can be named."""
    settings = text_of(environment / "pyvenv.cfg") if environment else ""
    version = re.search(r"(?m)^version(?:_info)? *= *(3\.\d+)", settings)
    return f"python{version[1]}" if version and installed(f"python{version[1]}") else "python3"


def _installed_by_hand(environment: Path, declared: set[str]) -> list[str]:
    """What the user's environment has from an index that nothing declares or depends on."""
    folders = [str(each) for each in environment.glob("lib/python*/site-packages")]
    found = [each for each in distributions(path=folders) if "Name" in each.metadata]
    needed = _names(need for each in found for need in each.requires or () if "extra" not in need)
    return sorted(
        f"{each.name}=={each.version}"
        for each in found
        if each.read_text("REQUESTED") is not None and each.read_text("direct_url.json") is None
        if not _names([each.name]) & (declared | needed | _INSTALLERS)
    )
