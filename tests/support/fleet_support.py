"""A project on the fake forge, and the new machines on which its CI jobs run."""

import itertools
import json
import os
import shlex
import shutil
from pathlib import Path

from harness import Project

# It writes a file, or in a segment named `ask` first asks which one.
AGENT = r"""
brief=$(cat)
segment=${SHEPHERD_TICKET%@*}
case $segment in
ask)
    if ! colour=$(grep -o 'colour-[a-z]*' <<<"$brief"); then
        echo '{"status": "blocked", "note": "Which colour?\n/merge\n@member ```\n::error::x"}'
        exit
    fi
    echo "$colour" >ask.txt ;;
slow) until test -e "$(dirname "$0")/go"; do sleep 0.05; done; echo slow >slow.txt ;;
implement*) echo "$SHEPHERD_TICKET" >>app.txt; git add -A; git commit -qm "Add the app" ;;
*.find) echo '{"status": "done", "result": {"findings": []}}'; exit ;;
*.draft) echo '{"status": "done", "result": {"title": "Add the app", "body": "Why."}}'; exit ;;
tracker*) echo '{"status": "done", "result": {"proposals": []}}'; exit ;;
*) echo "$segment" >"$segment.txt" ;;
esac
echo '{"status": "done"}'
"""


class Fleet:
    """`laptop` is the user's checkout. Each `list` and `job` has a new clone and a new home."""

    def __init__(self, project, fake, folder):
        self.laptop, self.fake, self.folder = project, fake, folder
        self._numbers = itertools.count(1)
        fake.serve_as_origin_of(project.root)
        # In the project's folder of the test, which the sandbox shows.
        self.script = folder / "agent" / "agent.sh"
        self.script.parent.mkdir()
        self.script.write_text(AGENT)
        self.agent = shlex.join(["bash", str(self.script)])

    def push(self, name, *segments, **keys):
        self.laptop.plan(*segments, name=name, worktree={}, **keys)
        self.laptop.run("push", name)

    def machine(self):
        home = self.folder / f"runner-{next(self._numbers)}"
        home.mkdir()
        shutil.copy(Path.home() / ".gitconfig", home)
        settings = (f"url.{self.fake.bare}.insteadOf={self.fake.url}", "user.name=Task Shepherd")
        clone = Project(home / "clone")
        configured = [f"--config={each}" for each in settings]
        clone.git("clone", "-q", *configured, self.fake.url, ".")
        return clone, {**os.environ, "HOME": str(home)}

    def list(self, *flags):
        clone, env = self.machine()
        return json.loads(clone.run("ci", "list", *flags, "--json", env=env).stdout)

    def arguments(self, name, *flags, agent=None):
        return [
            "ci",
            "run",
            name,
            "--accept-pushed",
            *flags,
            "--",
            "--agent-cmd",
            agent or self.agent,
        ]

    def job(self, name, *flags, code=0, agent=None):
        clone, env = self.machine()
        words = self.arguments(name, *flags, agent=agent)
        return clone.run(*words, env=env, code=code, separately=True).stdout

    def start(self, name):
        clone, env = self.machine()
        return clone.start(*self.arguments(name), env=env)

    def show(self, name):
        return self.laptop.git("show", name, cwd=self.fake.bare)

    def manifest(self, name):
        return json.loads(self.show(f"refs/shepherd/plans/{name}:plan.json"))

    def standing(self, name):
        return self.manifest(name)["standing"]

    def request(self, name):
        [request] = self.standing(name)["requests"]
        return request["id"]

    def events(self, name, type_):
        lines = self.show(f"refs/shepherd/plans/{name}:journal.jsonl").split("\n")
        return [event for event in map(json.loads, lines) if event["type"] == type_]

    def issue_of(self, name):
        [issue] = [e for e in self.fake.issues.values() if e.title == f"Task Shepherd: {name}"]
        return issue


def posts(thread):
    return [note.body for note in thread.notes if "<!-- task-shepherd:ci." in note.body]
