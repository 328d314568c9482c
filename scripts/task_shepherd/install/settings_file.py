"""A host's JSON settings file. Whatever is not ours stays as it is, in its order."""

import json
import stat
from copy import deepcopy
from pathlib import Path
from typing import TypeVar

from task_shepherd.errors import BadInput
from task_shepherd.system.files import json_hint, read_text, replace_file

_LIMIT = 5 * 2**20
_Value = TypeVar("_Value")
_WORDS: dict[type, str] = {dict: "an object", list: "a list"}


class Settings:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._saved = _read(path)
        self._data = deepcopy(self._saved)

    def listed(self, section: str, key: str) -> list[object]:
        entries = self.section(section).get(key)
        return list(self._expect(entries, list, f"`{section}.{key}`"))

    def section(self, name: str) -> dict[str, object]:
        return dict(self._expect(self._data.get(name), dict, f"`{name}`"))

    def is_on(self, key: str) -> bool:
        return self._data.get(key) is True

    def set_list(self, section: str, key: str, entries: list[object]) -> None:
        if entries != self.listed(section, key):
            changed = self.section(section) | {key: entries}
            self._data[section] = {k: v for k, v in changed.items() if k != key or entries}

    def set_default(self, key: str, value: object) -> None:
        self._data.setdefault(key, value)

    @property
    def changed(self) -> bool:
        return self._data != self._saved

    def save(self) -> bool:
        """Whether anything had changed. A link stays a link, and a private file private."""
        if not self.changed:
            return False
        path, text = self.path.resolve(), json.dumps(self._data, indent=2, ensure_ascii=False)
        mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else 0o600
        replace_file(path, f"{text}\n".encode(errors="backslashreplace"))
        path.chmod(mode)
        self._saved = deepcopy(self._data)
        return True

    def _expect(self, value: object, kind: type[_Value], what: str) -> _Value:
        if value is not None and not isinstance(value, kind):
            raise BadInput(f"{self.path}: {what} must be {_WORDS[kind]}. Mend it, then try again.")
        return value or kind()


def _read(path: Path) -> dict[str, object]:
    def without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
        seen: dict[str, object] = {}
        for key, value in pairs:
            if seen.setdefault(key, value) != value:
                raise BadInput(f"{path}: `{key}` is there twice. Merge the two, then try again.")
        return seen

    text = read_text(path, _LIMIT) if path.exists() else ""
    try:
        data = json.loads(text if text.strip() else "{}", object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        raise BadInput(
            f"{path}:{error.lineno}: not JSON: {json_hint(error)}. Mend it, then try again."
        ) from None
    if not isinstance(data, dict):
        raise BadInput(f"{path}:1: the settings must be one JSON object. Mend it, then try again.")
    return data
