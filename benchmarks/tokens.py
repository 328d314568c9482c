"""What agents read and run in a scripted task of two rounds, against the first release.

The scripted agents know no version: they run the commands that are printed and read the files
that are named. `--show` prints all that today's agents read.
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from common import BIN

CHECKOUT = Path(__file__).parents[1]
sys.path.insert(0, str(CHECKOUT / "tools"))

import example_task as task  # noqa: E402

FIRST_RELEASE = "75bca59"
SKILLS = ("--code-review", "builtin", "--clarity-review", "builtin")


class Conversation:
    """The shepherd and its subagents, in a home where `shepherd` is linked as uv links it."""

    def __init__(self, home, source):
        self.root, self.texts, self.commands = home / "src" / "reports", [], 0
        path = os.pathsep.join([str(home / ".local/bin"), os.environ["PATH"]])
        self.env = task.environment(home, path) | {"PYTHONPATH": str(source / "scripts")}
        (home / ".local/bin").mkdir(parents=True)
        (home / ".local/bin/shepherd").symlink_to(BIN / "shepherd")
        task.make_project(self.root, home / "reports.git", self.env)
        self.read(source / "SKILL.md")

    @property
    def size(self):
        return sum(len(text.encode()) for text in self.texts)

    def read(self, file):
        self.texts.append(Path(file).read_text())
        return self.texts[-1]

    def run(self, *argv, cwd=None, stdin=""):
        done = subprocess.run(
            argv, cwd=cwd or self.root, env=self.env, input=stdin, capture_output=True, text=True
        )
        if done.returncode:
            sys.exit(f"{argv} exited {done.returncode}\n{done.stdout}{done.stderr}")
        self.commands += 1
        self.texts.append(done.stdout + done.stderr)
        return done.stdout

    def play(self):
        self.run("shepherd", "new", task.PLAN, "--task", task.TASK, "--check", task.CHECK, *SKILLS)
        shown = self.run("shepherd", "next", task.PLAN)
        while "is complete" not in shown:
            shown = self.delegate(shown) if "delegate this step" in shown else self.ask(shown)
        return self

    def delegate(self, shown):
        ticket = re.search(r"# (\S+): delegate", shown)[1]
        agent = f"reviewer-{self.commands}" if ".find@" in ticket else "implementer-1"
        brief = self.read(re.search(r'"Read (.*) and do what', shown)[1])
        workdir = Path(re.search(r"Work in: (.*)", brief)[1])
        options, stdin = task.do_step(ticket, workdir, self.env)
        self.run(*printed("finish", brief)[:4], *options, cwd=workdir, stdin=stdin)
        for verb in ("claim", "next"):
            if words := printed(verb, shown):
                said = self.run(*(re.sub(r"\bID$", agent, word) for word in words))
        return said

    def ask(self, shown):
        """The user answers in the conversation, and the shepherd relays it."""
        if words := printed("decide", shown):
            said = self.run(*words[:3], "accept all")
        else:
            said = self.run(*printed("approve", shown)[:4], "--note", "Ship it.")
        return said if "is complete" in said else self.run("shepherd", "next", task.PLAN)


def printed(verb, text):
    """The words of the last command with this verb."""
    found = re.findall(rf"\S*shepherd {verb} .*", text)
    return shlex.split(found[-1]) if found else []


def work_brief(conversation):
    """The bytes that a `work` brief adds to its author's goal, instructions and check."""
    written = ("Add CSV export", "Add to_csv() to the reports module.", task.CHECK)
    plan = conversation.root / ".shepherd/plans/plain/shepherd.yaml"
    plan.parent.mkdir(parents=True)
    plan.write_text(
        "goal: {}\nsegments:\n- id: exporter\n  instructions: {}\n  checks: [{}]\n".format(*written)
    )
    return len(conversation.run("shepherd", "next", "plain").encode()) - len("".join(written))


def main():
    with tempfile.TemporaryDirectory() as scratch:
        old = Path(scratch, "release")
        old.mkdir()
        archive = subprocess.check_output(["git", "archive", FIRST_RELEASE], cwd=CHECKOUT)
        subprocess.run(["tar", "x"], cwd=old, input=archive, check=True)
        then = Conversation(Path(scratch, "a"), old).play()
        now = Conversation(Path(scratch, "b"), CHECKOUT).play()
        if "--show" in sys.argv:
            print("\n".join(f"----- {len(text)} characters\n{text}" for text in now.texts))
        for what, new, first in (
            ("Bytes read", now.size, then.size),
            ("Commands run", now.commands, then.commands),
            ("Bytes that a work brief adds", work_brief(now), work_brief(then)),
        ):
            print(f"{what}: {new:,} against {first:,}, {new / first:.1%}")


if __name__ == "__main__":
    main()
