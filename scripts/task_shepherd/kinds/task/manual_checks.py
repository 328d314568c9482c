"""Whether a project's documents describe a check that somebody has to make by hand."""

import re
from pathlib import Path

from task_shepherd.system.files import TEXT_LIMIT, read_if_there

_FOLDERS = (".", ".github", ".claude", "docs", "doc")
_NAME = re.compile(r"(readme|contributing|agents|claude|gemini|testing|develop|hacking|qa\b)", re.I)
_TRY = r"(test|check|verif|validat|confirm|inspect|try|tried|QA\b)"
_BY_HAND = r"(manual|by hand|by eye|visual|yourself|in (a|the|your) browser)"
# A needless match costs one step and a missed one costs a check, so this errs towards matching.
_DESCRIBES = re.compile(
    rf"\b{_BY_HAND}[^.]{{0,60}}\b{_TRY}|\b{_TRY}[^.]{{0,60}}\b{_BY_HAND}"
    r"|\b(smoke|sanity)[ -]?(test|check)|\bto verify\b|\bverify (that|your|the change)"
    r"|^\W*(how to )?(verif(y|ying|ication)|QA)\b",
    re.I | re.M,
)


def describes_one(root: Path) -> bool:
    documents = (path for folder in _FOLDERS for path in (root / folder).glob("*"))
    return any(
        _DESCRIBES.search((read_if_there(path, TEXT_LIMIT) or b"").decode(errors="replace"))
        for path in documents
        if _NAME.match(path.name) and path.is_file()
    )
