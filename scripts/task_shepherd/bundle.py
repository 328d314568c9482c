"""The files that ship beside the code: SKILL.md, schemas and plans."""

from pathlib import Path

_PACKAGE = Path(__file__).parent


def bundled(*parts: str) -> Path:
    """A path as it is laid out in the repository, which a wheel carries under `bundled/`."""
    in_wheel = _PACKAGE / "bundled"
    return (in_wheel if in_wheel.is_dir() else _PACKAGE.parent.parent).joinpath(*parts)
