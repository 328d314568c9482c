"""The wording of briefs: files in `wording/`, each a list of blocks headed `[[name]]`."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from zlib import crc32


def say(name: str, /, **values: object) -> str:
    """`say("core.check", command=...)` fills `{command}` in that block of `wording/core.md`.

    Values are put in once and never read again, so they stay text. `{{` is a brace.
    """
    file, _, block = name.partition(".")
    return _blocks(file)[block].format(**values)


def fence(label: str, text: str) -> str:
    """Text from a branch, a log or another person, between marks that it cannot contain."""
    seed = crc32(text.encode(errors="replace"))
    while (mark := f"DATA-{seed:08x}") in text:
        seed += 1
    return say("core.fence", mark=mark, label=label, text=text.rstrip("\n"))


def bullets(items: Iterable[str]) -> str:
    return "\n".join("- " + item.strip().replace("\n", "\n  ") for item in items)


@cache
def _blocks(file: str) -> dict[str, str]:
    text = (Path(__file__).parent / "wording" / f"{file}.md").read_text("utf-8")
    parts = re.split(r"^\[\[([\w.-]+)\]\]\n", text, flags=re.MULTILINE)
    return {name: body.strip("\n") for name, body in zip(parts[1::2], parts[2::2], strict=True)}
