"""The package's own modules, for the tests that hold its architecture."""

from importlib import import_module

from harness import CHECKOUT

PACKAGE = CHECKOUT / "scripts" / "task_shepherd"


def source_files(below=""):
    return sorted(file for file in (PACKAGE / below).rglob("*.py") if file.name != "__main__.py")


def module_of(file):
    parts = file.relative_to(PACKAGE.parent).with_suffix("").parts
    return import_module(".".join(parts).removesuffix(".__init__"))
