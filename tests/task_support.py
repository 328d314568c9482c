"""A scripted reviewed task, driven through the CLI, in a project with a bare remote."""

from pathlib import Path

from harness import Project

BUILTIN_REVIEWS = ("--code-review", "builtin", "--clarity-review", "builtin")
NO_REVIEWS = ("--code-review", "none", "--clarity-review", "none")

# For plans written with `plan`.
IMPLEMENT = {"id": "implement", "kind": "implement", "instructions": "Add a greeting."}
VERIFY = {"id": "verify", "kind": "verify"}
CLEANUP = {"id": "cleanup", "kind": "cleanup"}

_NOT_THE_USERS = (".git", ".shepherd", "shepherds")


def finding(title="Off by one", severity="important", lens="bug", **more):
    return {"title": title, "severity": severity, "pass": lens, **more}


def bytes_of(root):
    """Every file of a checkout but the plans', with git's index and HEAD."""
    paths = [
        path
        for path in Path(root).rglob("*")
        if path.is_file() and path.relative_to(root).parts[0] not in _NOT_THE_USERS
    ]
    return {path: path.read_bytes() for path in [*paths, root / ".git/index", root / ".git/HEAD"]}


class Task(Project):
    """`Task(project)`, then `new()`, and then one method for each step."""

    def __init__(self, project, remote=True):
        super().__init__(project.root, project.name)
        self.remote = self.root.with_name("remote.git")
        self.workdir = None
        if remote and not self.git("remote"):
            self.git("init", "-q", "--bare", str(self.remote))
            self.git("remote", "add", "origin", str(self.remote))
            self.git("push", "-q", "-u", "origin", "main")

    @property
    def branch(self):
        return f"shepherd/{self.name}"

    def new(self, *flags, task="Add a greeting.", check="true", reviews=BUILTIN_REVIEWS):
        checks = ("--check", check) if check else ()
        self.run("new", self.name, "--task", task, *checks, *reviews, *flags)
        return self

    def begin(self, step=None):
        """The next ticket, as `next --json` gives it, which must be of this step."""
        shown = self.next()
        assert shown["state"] == "ready", shown
        assert step in (None, shown["ticket"].rpartition("@")[0]), shown["ticket"]
        self.workdir = Path(shown["workdir"])
        return shown

    def edit(self, files):
        """In the workdir of the last ticket. None deletes a file."""
        for name, text in files.items():
            if text is None:
                (self.workdir / name).unlink()
            else:
                self.write(self.workdir / name, text)

    def save(self, files, amend=False):
        self.edit(files)
        self.git("add", "-A", cwd=self.workdir)
        how = ("--amend", "--no-edit") if amend else ("-m", "Add a greeting")
        self.git("commit", "-q", *how, cwd=self.workdir)
        return self.git("rev-parse", "HEAD", cwd=self.workdir)

    def change(self, step, files, *args, amend=True, code=0):
        """A step of the implementer's, which commits these files if there are any."""
        shown = self.begin(step)
        if files:
            self.save(files, amend)
        self.finish(shown["ticket"], *args, code=code)
        return shown

    def implement(self, files=None, *args, code=0):
        files = files or {"greeting.txt": "hello\n"}
        return self.change("implement", files, *args, amend=False, code=code)

    def answer(self, result, step=None, code=0):
        """A step that only returns a result."""
        shown = self.begin(step)
        self.finish(shown["ticket"], result=result, code=code)
        return shown

    def find(self, *findings):
        return self.answer({"summary": "Read it all.", "findings": list(findings)})

    def recommend(self, actions):
        """By finding: `{"1.1": "accept"}`."""
        listed = [{"id": key, "action": actions[key], "reason": "Tried it."} for key in actions]
        return self.answer({"recommendations": listed})

    def decide(self, phrase="accept all", code=0):
        return self.run("decide", self.name, phrase, code=code)

    def fix(self, files):
        return self.change(None, files)

    def verify(self, files=None):
        return self.change("verify", files)

    def through_verify(self, files=None):
        """Implement, two clean reviews and verify, so that `ship` is next."""
        self.implement(files)
        self.find()
        self.find()
        self.verify()

    def move_base(self, files):
        """Somebody else pushes to the remote's main. The checkout hears nothing of it."""
        clone = self.root.with_name("colleague")
        if not clone.exists():
            self.git("clone", "-q", str(self.remote), str(clone))
        for name, text in files.items():
            self.write(clone / name, text)
        commit = self.commit("Other work", cwd=clone)
        self.git("push", "-q", "origin", "main", cwd=clone)
        return commit

    def request(self, reason):
        """The one open request, which must have this reason."""
        shown = self.next()
        assert shown.get("reason") == reason, shown
        (request,) = shown["requests"]
        return request
