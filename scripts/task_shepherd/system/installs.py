"""Finding what is installed as a link to a checkout: editable installs and linked npm packages."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from task_shepherd.system.files import read_if_there

_POINTERS = ("*.pth", "*.egg-link", "__editable__*.py", "_editable_impl_*.py")


def editable_folders(prefixes: Iterable[Path], checkout: Path) -> list[Path]:
    """The folders of a checkout from which these Python environments import."""
    texts = (
        os.fsdecode(read_if_there(file) or b"")
        for prefix in set(prefixes)
        for packages in prefix.glob("lib/python*/*-packages")
        for pattern in _POINTERS
        for file in packages.glob(pattern)
        if os.access(file, os.R_OK)
    )
    # A path is a whole line, or else a string in the code of a finder.
    named = (
        each for text in texts for each in re.findall(r"""(?:^|['"])(/[^'"\n]+)""", text, re.M)
    )
    paths = {Path(os.path.realpath(each.strip())) for each in named}
    # A finder names a module or a package, where a line names the folder around them.
    folders = {p.parent if (p / "__init__.py").exists() or not p.is_dir() else p for p in paths}
    return sorted(each for each in folders if is_code_of(each, checkout))


def packages_in(node_modules: Path) -> Iterator[Path]:
    """Each package's folder, with those under a scope such as `@acme`."""
    for entry in node_modules.iterdir() if node_modules.is_dir() else ():
        if entry.name.startswith("@"):
            yield from packages_in(entry)
        elif not entry.name.startswith("."):
            yield entry


def is_code_of(path: Path, checkout: Path) -> bool:
    """Whether a real path is the checkout's own, as opposed to a dependency installed there."""
    return path.is_relative_to(checkout) and {"node_modules", "site-packages"}.isdisjoint(
        path.relative_to(checkout).parts
    )
