"""tools/misspell.py, on a small package in which it is plain what mypy can catch."""

import subprocess
import sys

import pytest

from harness import CHECKOUT

SOURCE = '''\
from typing import Any, Literal, TypedDict, assert_never

Stage = Literal["open", "shut"]

class Door(TypedDict):
    stage: Stage
    width: int

def Action(name: str) -> None: ...
def say(key: str) -> None: ...
def move(stage: Stage) -> None: ...

def mixed(door: Door, loose: dict[str, Any], stage: Stage, word: str) -> object:
    """Prose about an open door."""
    Action("open")
    say("doors.creak")
    if stage == "open":
        move("shut")
        return loose["colour"]
    return door["width"], loose["height"], word in ("shut",), "The door is shut."

def cases(stage: Stage) -> None:
    match stage:
        case "open": pass
        case "shut": pass
        case _: assert_never(stage)

def wrong_already(loose: dict[str, int]) -> str:
    return loose["depth"]
'''


@pytest.mark.process
def test_only_a_new_error_in_its_own_statement_catches_a_misspelling(tmp_path):
    engine = tmp_path / "house" / "engine"
    engine.mkdir(parents=True)
    (engine.parent / "__init__.py").touch()
    (engine / "__init__.py").write_text(SOURCE)
    (engine / "doors.md").write_text("[[creak]]\nIt creaks.\n")
    argv = [sys.executable, CHECKOUT / "tools/misspell.py", "--package", engine.parent, "--missed"]
    done = subprocess.run(argv, capture_output=True, text=True, check=True)
    assert [" ".join(line.split()) for line in done.stdout.splitlines()][:11] == [
        'engine/__init__.py:16: "doors.creak", wording keys',
        'engine/__init__.py:19: "colour", dict keys',
        'engine/__init__.py:20: "height", dict keys',
        'engine/__init__.py:20: "shut", compared values',
        'engine/__init__.py:29: "depth", dict keys',
        "dict keys 1 of 4 25.0%",
        "compared values 3 of 4 75.0%",
        "names passed 1 of 1 100.0%",
        "wording keys 0 of 1 0.0%",
        "all 5 of 10 50.0%",
        "all but wording keys 5 of 9 55.6%",
    ]
