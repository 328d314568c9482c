"""Reading wording files: Markdown, as a list of blocks that are each headed `[[name]]`."""

import re
from functools import cache
from pathlib import Path


class Wording:
    """The wording files that lie beside one module."""

    def __init__(self, module_file: str) -> None:
        self.folder = Path(module_file).parent

    def __call__(self, name: str, /, **values: object) -> str:
        """Given "core.log" and `log=...`, fills `{log}` in the block `[[log]]` of `core.md`.

        Values are put in once and never read again, so they stay text. `{{` is a brace.
        """
        file, _, block = name.partition(".")
        return blocks_in(self.folder / f"{file}.md")[block].format(**values)


@cache
def blocks_in(file: Path) -> dict[str, str]:
    parts = re.split(r"^\[\[([\w.-]+)\]\]\n", file.read_text("utf-8"), flags=re.MULTILINE)
    return {name: body.strip("\n") for name, body in zip(parts[1::2], parts[2::2], strict=True)}
