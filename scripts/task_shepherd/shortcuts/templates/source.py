"""Finding and reading a template, and writing the plan that is made of it."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any, Final, NamedTuple

from task_shepherd.bundle import bundled
from task_shepherd.errors import BadInput
from task_shepherd.plan.create import render_plan
from task_shepherd.plan.load import MAX_PLAN_BYTES, placed
from task_shepherd.plan.model import PLAN_FILE, Document, is_url
from task_shepherd.plan.problems import Problem, listed
from task_shepherd.plan.schema import bundled_schema, typed
from task_shepherd.plan.yaml_io import YamlNode, parse_yaml, read_yaml, write_yaml
from task_shepherd.system.files import read_text

FOLDER: Final = ".shepherd/templates"
# The template's own values, for the placeholders that the user leaves unset.
VALUES: Final = "x-values"

_BUNDLED = bundled("shepherds", "templates")
_SUFFIXES = (".yaml", ".yml")


class Template(NamedTuple):
    path: Path
    text: str
    root: YamlNode
    # As a plan's data, with its instruction files read in.
    data: Document
    values: dict[str, str]
    # The references that lie beside it, by their path in the new plan.
    files: dict[str, str]

    @property
    def is_bundled(self) -> bool:
        return self.path.is_relative_to(_BUNDLED)

    def is_users_own(self, project: Path) -> bool:
        own = (Path.home() / FOLDER).resolve()
        return self.path.resolve().is_relative_to(own) and own != (project / FOLDER).resolve()

    def error(self, problems: list[Problem]) -> BadInput:
        return BadInput(listed([placed(each, self.root, str(self.path)) for each in problems]))


def templates(project: Path) -> dict[str, Path]:
    """By name. The project's hide the user's, which hide the bundled ones."""
    found: dict[str, Path] = {}
    for folder in (_BUNDLED, Path.home() / FOLDER, project / FOLDER):
        found |= {each.stem: each for each in sorted(folder.glob("*")) if each.suffix in _SUFFIXES}
        found |= {each.parent.name: each for each in folder.glob(f"*/{PLAN_FILE}")}
    return dict(sorted(found.items()))


def read_template(project: Path, reference: str) -> Template:
    """`reference` is a name, or the path of a file or of a folder with a `shepherd.yaml`."""
    path = _find(project, reference)
    text = read_text(path, MAX_PLAN_BYTES)
    root, errors = parse_yaml(text, str(path))
    if errors or root is None:
        raise BadInput(listed(errors))
    template = Template(path, text, root, {}, {}, {})
    written = _with_bare_placeholders(root.data())
    if not isinstance(written, dict) or not isinstance(written.get("segments"), list):
        raise template.error(
            [Problem((), "a template is a plan, so it needs a list of `segments`.")]
        )
    values = written.get(VALUES) or {}
    if not isinstance(values, dict) or any(isinstance(v, dict | list) for v in values.values()):
        raise template.error([Problem((VALUES,), f"`{VALUES}` must be lines of `name: text`.")])
    template.values.update({name: value or "" for name, value in values.items()})
    template.data.update(as_plan_data(written))
    for segment in template.data["segments"]:
        if isinstance(segment, dict):
            _read_files(template, segment)
    return template


def as_plan_data(written: object) -> Document:
    data: Document = typed(written, bundled_schema("shepherd") or {})
    return data


def plan_text(template: Template, plan: Document) -> str:
    """The plan as YAML, in which the keys that are as the template has them keep their comments."""
    assert isinstance(template.root.value, dict)
    lines, written = template.text.splitlines(keepends=True), as_plan_data(template.root.data())
    starts = {key: node.line - 1 for key, node in template.root.value.items()}
    parts = lines[: min(starts.values())]
    for (key, start), end in zip(starts.items(), [*list(starts.values())[1:], None], strict=True):
        block = (
            "".join(lines[start:end]).rstrip("\n") + "\n"
            if end is None
            else "".join(lines[start:end])
        )
        if key == "segments" and (added := {k: v for k, v in plan.items() if k not in starts}):
            parts.append(write_yaml(added) + "\n")
        if key == VALUES or plan.get(key) != written.get(key):
            comments = re.findall(r"(?m)(?:^(?:#.*)?\n)*\Z", block)[0]
            block = (_rendered(key, plan) if key in plan else "") + comments
        parts.append(block)
    with suppress(BadInput):
        if as_plan_data(read_yaml("".join(parts), "")) == as_plan_data(plan):
            return "".join(parts)
    # An anchor or a layout on one line ties its keys together.
    return render_plan(plan)


def _rendered(key: str, plan: Document) -> str:
    return (render_plan if key == "segments" else write_yaml)({key: plan[key]})


def _find(project: Path, reference: str) -> Path:
    known, path = templates(project), Path(reference).expanduser().absolute()
    if reference in known:
        return known[reference]
    for file in (path, path / PLAN_FILE):
        if reference and file.is_file():
            return file
    raise BadInput(
        f"No template {reference!r}. Choose one of {', '.join(known)}, or give a file's path. "
        f"Your own go in {FOLDER}/, in the project or in your home directory."
    )


def _with_bare_placeholders(data: Any) -> Any:
    """`goal: {task}` is a mapping to YAML, and a placeholder to whoever wrote it."""
    if isinstance(data, list):
        return [_with_bare_placeholders(each) for each in data]
    if not isinstance(data, dict):
        return data
    if list(data.values()) == [None]:
        return f"{{{next(iter(data))}}}"
    return {k: v if k == VALUES else _with_bare_placeholders(v) for k, v in data.items()}


def _read_files(template: Template, segment: Document) -> None:
    """Take only the files that the segment names, so that no journal comes along."""
    folder = template.path.parent
    if isinstance(segment.get("instructions_file"), str) and "instructions" not in segment:
        segment["instructions"] = read_text(folder / segment.pop("instructions_file"))
    references = segment.get("references")
    for index, name in enumerate(references if isinstance(references, list) else ()):
        if not isinstance(name, str) or is_url(name):
            continue
        file = (folder / name).resolve()
        if file.is_file() and file.is_relative_to(folder.resolve()):
            assert isinstance(references, list)
            references[index] = f"references/{file.relative_to(folder.resolve()).as_posix()}"
            template.files[references[index]] = read_text(file)
