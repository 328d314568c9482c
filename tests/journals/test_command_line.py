"""Every command, option and argument of a release is still there, and of the same kind.

Run as a script by a release's Python, it prints that release's command line.
"""

import json

import click
import pytest

from released_support import RELEASED
from task_shepherd.cli import shepherd


def kind_of(parameter):
    info = parameter.to_info_dict()
    kind = {key: info[key] for key in ("nargs", "multiple", "required")}
    kind |= {"flag": info.get("is_flag", False), "type": info["type"]["param_type"]}
    return kind | {
        key: info["type"][key] for key in ("choices", "min", "max") if key in info["type"]
    }


def commands(command=shepherd, name="shepherd"):
    context = click.Context(command, **command.context_settings)
    options = [each for each in command.get_params(context) if isinstance(each, click.Option)]
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    found = {
        name: {
            "options": {flag: kind_of(o) for o in options for flag in (*o.opts, *o.secondary_opts)},
            "arguments": [kind_of(each) for each in arguments],
        }
    }
    for word in command.list_commands(context) if isinstance(command, click.Group) else ():
        found |= commands(command.get_command(context, word), f"{name} {word}")
    return found


def assert_same_kind(released, now, where):
    """There may be more choices than there were, and what was required may be optional.

    An option that took one value may take several.
    """
    assert not released.pop("multiple") or now["multiple"], where
    assert set(released.pop("choices", ())) <= set(now.get("choices", ())), where
    assert released.pop("required") or not now["required"], where
    assert released == {key: now.get(key) for key in released}, where


@pytest.mark.parametrize("file", sorted(RELEASED.glob("command-line-*.json")), ids=lambda p: p.stem)
def test_the_released_command_line_is_still_accepted(file):
    today = commands()
    for name, released in json.loads(file.read_bytes()).items():
        options, arguments = today[name]["options"], today[name]["arguments"]
        for flag, kind in released["options"].items():
            assert flag in options, f"{name} {flag} is gone"
            assert_same_kind(kind, options.pop(flag), f"{name} {flag}")
        for place, kind in enumerate(released["arguments"], 1):
            assert arguments, f"argument {place} of {name} is gone"
            assert_same_kind(kind, arguments.pop(0), f"argument {place} of {name}")
        added = [*options.values(), *arguments]
        assert not any(each["required"] for each in added), f"{name} requires something new"


if __name__ == "__main__":
    lines = (f'"{name}": {json.dumps(command)}' for name, command in commands().items())
    print("{\n" + ",\n".join(lines) + "\n}")
