"""Play one whole task, put its output into docs/walkthrough.md, and draw the recording of it.

The page's prose is written by hand. Its `text` blocks are filled in order from the scenes here.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import example_task as task
from recording import Scene, animation

DOCS = Path(__file__).parents[1] / "docs"
PAGE, RECORDING = DOCS / "walkthrough.md", DOCS / "images" / "walkthrough.svg"
HOME = "/home/ada"
_BLOCK = re.compile(r"^```text\n(.*?)^```$", re.M | re.S)
# The recording's screens: each one's caption, and its blocks by their place on the page.
_SCREENS = {
    "Say what you want. An agent writes it in a worktree, and the runner checks it": (0, 2, 4),
    "A new agent reviews it, and you decide what is fixed": (5, 6),
    "Nothing is pushed until you approve that exact commit": (7,),
    "Add to the task at any time. That is reviewed too, and then you approve": (8, 9),
    "See what was proven, and what was not run": (10,),
}


class Terminal:
    def __init__(self, home: Path) -> None:
        self.home, self.root = home, home / "reports"
        programs = home / ".local" / "bin"
        programs.mkdir(parents=True)
        (programs / "shepherd").symlink_to(Path(sys.executable).with_name("shepherd"))
        (programs / "python3").symlink_to(Path(sys.executable).resolve())
        path = os.pathsep.join([str(programs), os.environ["PATH"]])
        self.env = task.environment(home, path) | {"COLUMNS": "100"}
        task.make_project(self.root, home / "reports.git", self.env)
        self.last = ""

    def run(self, *argv: str, stdin: str = "") -> str:
        """The command and what it printed, as a terminal shows them."""
        done = subprocess.run(
            argv, cwd=self.root, env=self.env, input=stdin, capture_output=True, encoding="utf-8"
        )
        if done.returncode:
            raise RuntimeError(f"{argv} exited {done.returncode}\n{done.stdout}{done.stderr}")
        self.last = done.stdout
        typed = " ".join(each if shlex.quote(each) == each else f'"{each}"' for each in argv)
        return f"$ {typed}\n{done.stderr}{done.stdout}".replace(str(self.home), HOME)

    def shepherd(self, verb: str, *args: str, stdin: str = "") -> str:
        return self.run("shepherd", verb, task.PLAN, *args, stdin=stdin)

    def found(self, pattern: str) -> str:
        return str(re.findall(pattern, self.last)[0])

    def step(self, ticket: str, workdir: Path) -> str:
        options, stdin = task.do_step(ticket, workdir, self.env)
        return self.shepherd("finish", ticket, *options, stdin=stdin)

    def until_asked(self) -> None:
        """Take every step up to the next question, unseen."""
        while self.shepherd("next", "--json") and "ticket" in (shown := json.loads(self.last)):
            self.step(shown["ticket"], Path(shown["workdir"]))


def play(home: Path) -> Iterator[str]:
    """The page's blocks, in order."""
    shell = Terminal(home.resolve())
    yield shell.shepherd("new", "--task", task.TASK, "--check", task.CHECK)
    yield shell.shepherd("next") + "\n" + shell.shepherd("decide", "builtin")
    yield shell.shepherd("next")
    yield shell.run("cat", os.path.relpath(shell.found(r'"Read (.*) and do'), shell.root))
    yield shell.step("implement@1", Path(shell.found("Work in: (.*)")))
    shell.until_asked()
    yield shell.shepherd("next")
    yield shell.shepherd("decide", "accept recommended")
    shell.until_asked()
    yield shell.shepherd("next")
    yield shell.shepherd("revise", task.ADDITION)
    shell.until_asked()
    shell.shepherd("next")
    request = shell.found(r"\[(ship-\w+)\]")
    yield shell.shepherd("approve", request, "--note", "Ship it") + "\n" + shell.shepherd("next")
    yield shell.shepherd("status")


def blocks(page: str) -> list[str]:
    return _BLOCK.findall(page)


def recording(page: str) -> str:
    shown = blocks(page)
    texts = {caption: "\n".join(shown[at] for at in places) for caption, places in _SCREENS.items()}
    return animation([Scene(*each) for each in texts.items()])


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        played = list(play(Path(home)))
    page = PAGE.read_text(encoding="utf-8")
    if len(blocks(page)) != len(played):
        sys.exit(f"{PAGE} needs {len(played)} `text` blocks, and has {len(blocks(page))}.")
    page = _BLOCK.sub(lambda _: f"```text\n{played.pop(0)}```", page)
    PAGE.write_text(page, encoding="utf-8")
    RECORDING.write_text(recording(page), encoding="utf-8")


if __name__ == "__main__":
    main()
