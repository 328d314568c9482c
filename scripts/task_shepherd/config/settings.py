"""The configuration file: the repository's, or else the user's."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Final, NamedTuple

from task_shepherd.config import front_matter
from task_shepherd.config.skills import installed_in_project, is_available, review_skills
from task_shepherd.errors import BadInput
from task_shepherd.plan.model import BUILTIN, NONE, skill_name
from task_shepherd.plan.normalise import parse_duration
from task_shepherd.plan.schema import Schema, bundled_schema, schema_problems, typed
from task_shepherd.system.files import read_text
from task_shepherd.system.own_writes import write_own

CONFIG_FILE: Final = ".agents/task-shepherd-config.md"

_TEMPLATE = Path(__file__).with_name("template.md")


class Config(NamedTuple):
    """Each field is a key, with `_` for `-`. Times are in seconds."""

    # Empty: not chosen.
    code_review: str = ""
    clarity_review: str = ""
    house_rules: bool = True
    escalate: Mapping[str, Sequence[str]] = {}
    # Empty: told from the remote.
    forge: str = ""
    bots: Sequence[str] = ()
    manual_jobs: str = "optional"
    poll_fixing: float = 45
    poll_pending: float = 180
    poll_idle: float = 600
    # Read only from the user's own file.
    notify: str = ""

    def skills(self) -> dict[str, str]:
        """The chosen review skills, by their keys in the file."""
        return {"code-review": self.code_review, "clarity-review": self.clarity_review}

    def by_key(self) -> dict[str, object]:
        """Every value, by its key in the file."""
        return {
            **self.skills(),
            "house-rules": self.house_rules,
            "escalate": self.escalate,
            "forge": self.forge,
            "bots": self.bots,
            "manual-jobs": self.manual_jobs,
            "poll-fixing": self.poll_fixing,
            "poll-pending": self.poll_pending,
            "poll-idle": self.poll_idle,
            "notify": self.notify,
        }


KEYS: Final = tuple(Config().by_key())
# `defaults` is no part of `Config`, since a plan that exists never reads it.
ALL_KEYS: Final = (*KEYS, "defaults")
SKILL_KEYS: Final = tuple(Config().skills())


def config_path(project: Path) -> Path:
    """The file that holds, or where it would be made: in the scope where the skill is installed."""
    own, users = project / CONFIG_FILE, Path.home() / CONFIG_FILE
    if own.exists() or users.exists():
        return own if own.exists() else users
    return own if installed_in_project(project, "task-shepherd") else users


def read_config(project: Path) -> Config:
    """Writes nothing. Without a file, every key has its default."""
    path = config_path(project)
    return _parsed(read_text(path), str(path)) if path.exists() else Config()


def ensure_config(project: Path) -> Path:
    """Create the file, or add the keys that the template has gained."""
    path = config_path(project)
    _save(path, _with_template_keys(path))
    return path


def set_keys(project: Path, values: Mapping[str, str], path: Path | None = None) -> Path:
    """All or none. An empty value means not chosen, or the default. A list has commas."""
    path = path or config_path(project)
    text = _with_template_keys(path)
    for key, value in values.items():
        text = front_matter.with_key(text, str(path), key, _checked(project, known_key(key), value))
    # Raises rather than leave a file that cannot be read again.
    front_matter.split(text, str(path))
    _save(path, text)
    return path


def known_key(key: str) -> str:
    if key not in ALL_KEYS:
        close = get_close_matches(key, ALL_KEYS, n=1)
        advice = f"Did you mean `{close[0]}`?" if close else f"The keys are {', '.join(ALL_KEYS)}."
        raise BadInput(f"There is no setting `{key}`. {advice}")
    return key


def _checked(project: Path, key: str, text: str) -> str | list[str]:
    if key == "escalate":
        raise BadInput(f"`escalate` maps categories to globs. Write it in {config_path(project)}.")
    if key == "defaults":
        raise BadInput(f"`defaults` holds keys of a plan. Write it in {config_path(project)}.")
    if key == "bots" or not text:
        return [each.strip() for each in text.split(",") if each.strip()]
    if key in SKILL_KEYS and not is_available(project, text := skill_name(text)):
        choices = ", ".join([*review_skills(project), BUILTIN, NONE])
        raise BadInput(
            f"The skill `{text}` is not installed. Install it, or choose from: {choices}."
        )
    for problem in schema_problems(typed({key: text}, _schema()), _schema()):
        raise BadInput(problem.message)
    return text


def settings_in(text: str, source: str) -> dict[str, object]:
    """A file's keys as they are written."""
    data, body = front_matter.split(text, source)
    _check_placement(text, source, data, body)
    return data


def _parsed(text: str, source: str) -> Config:
    data = settings_in(text, source)
    known = typed({key: data[key] for key in KEYS if data.get(key)}, _schema())
    for problem in schema_problems(known, _schema()):
        line = front_matter.line_of(text, str(problem.route[0]))
        raise BadInput(f"{source}:{line}: {problem.message}")
    return Config(**{key.replace("-", "_"): _value(key, known[key]) for key in known})


def _value(key: str, value: Any) -> Any:
    if key in SKILL_KEYS:
        return skill_name(value)
    return parse_duration(value) if key.startswith("poll-") else value


def _check_placement(text: str, source: str, data: Mapping[str, object], body: str) -> None:
    """Other keys are the user's own, but a setting that would be missed in silence is an error."""
    for key in (key for key in data if key not in ALL_KEYS):
        if close := get_close_matches(key.lower(), ALL_KEYS, n=1, cutoff=0.85):
            line = front_matter.line_of(text, key)
            raise BadInput(f"{source}:{line}: unknown key `{key}`. Did you mean `{close[0]}`?")
    if body == text and (stray := re.search(rf"(?m)^\ufeff?({'|'.join(ALL_KEYS)}):", text)):
        raise BadInput(
            f"{source}:{text.count(chr(10), 0, stray.start()) + 1}: `{stray[1]}` is outside the "
            "front matter. Put the keys at the very top, between two `---` lines."
        )


def _with_template_keys(path: Path) -> str:
    template = _TEMPLATE.read_text(encoding="utf-8")
    if not path.exists():
        return template
    plain = read_text(path)
    present, body = front_matter.split(plain, str(path))
    _check_placement(plain, str(path), present, body)
    text = path.read_bytes().decode()
    for key, value in front_matter.split(template, str(_TEMPLATE))[0].items():
        text = text if key in present else front_matter.with_key(text, str(path), key, value)
    return text


def _save(path: Path, text: str) -> None:
    if not path.exists() or path.read_bytes() != text.encode():
        write_own(path.resolve(), text.encode())


def _schema() -> Schema:
    return bundled_schema("config") or {}
