import json
from pathlib import Path

import click

from task_shepherd.cli import options
from task_shepherd.cli.options import Output
from task_shepherd.config import settings
from task_shepherd.config.defaults import read_defaults
from task_shepherd.config.skills import review_skills
from task_shepherd.errors import BadInput
from task_shepherd.plan.find import project_root
from task_shepherd.runner.user import the_user


@click.command("config")
@click.argument("words", nargs=-1, metavar="[KEY [VALUE]]")
@options.code_review_option
@options.clarity_review_option
@click.option("--project", "scope", flag_value="project", help="Write the repository's file.")
@click.option("--user", "scope", flag_value="user", help="Write the file in your home directory.")
@options.json_option
def command(words: tuple[str, ...], scope: str | None, as_json: bool, **skills: str | None) -> None:
    """Show the configuration, or set a key for good. Setting is the user's alone.

    An empty VALUE means not chosen. A plan that waits for a review skill takes it up by itself.
    """
    project = project_root()
    words = words[1:] if words[:1] in (("set",), ("get",)) else words
    if len(words) > 2:
        raise BadInput("Give one KEY and one VALUE, as in: shepherd config code-review builtin")
    changes = options.chosen_skills(skills)
    if len(words) == 2:
        changes[words[0]] = words[1]
    if changes:
        the_user("config")
        if "notify" in changes and scope == "project":
            raise BadInput("`notify` is read only from your own file. Leave out `--project`.")
        scope = "user" if "notify" in changes else scope
        folder = {"project": project, "user": Path.home()}.get(scope or "")
        path = settings.set_keys(project, changes, folder and folder / settings.CONFIG_FILE)
        options.show(f"Saved in {path}", err=True)
    _settings(project, words[0] if len(words) == 1 else None).print(as_json)


def _settings(project: Path, key: str | None) -> Output:
    values, path = settings.read_config(project).by_key(), settings.config_path(project)
    values["notify"] = settings.read_config(Path.home()).notify
    values["defaults"] = read_defaults(project, "PLAN")
    if key is not None:
        value = values[settings.known_key(key)]
        return Output(_worded(value), {key: value})
    offered, exists = review_skills(project), path.exists()
    paragraphs = [
        str(path) if exists else f"{path} (not there yet)",
        "\n".join(f"{key}: {_worded(value) or '(not set)'}" for key, value in values.items()),
        f"Installed skills that look like reviews: {', '.join(offered) or 'none'}",
    ]
    fields = {"path": str(path), "exists": exists, **values, "skills": offered}
    return Output("\n\n".join(paragraphs), fields)


def _worded(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, str):
        return value
    return json.dumps(value) if value else ""
