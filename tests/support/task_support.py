"""A scripted reviewed task, with a method for each step of its implementer and reviewers."""

from pathlib import Path

from harness import Project

BUILTIN = {"skill": "builtin"}
BUILTIN_REVIEWS = ("--code-review", "builtin", "--clarity-review", "builtin")
NO_REVIEWS = ("--code-review", "none", "--clarity-review", "none")

# For plans written with `plan`.
IMPLEMENT = {"id": "implement", "kind": "implement", "instructions": "Add a greeting."}
VERIFY = {"id": "verify", "kind": "verify"}
CLEANUP = {"id": "cleanup", "kind": "cleanup"}

MANUAL_CHECK = "CLAUDE.local.md"
_NOT_THE_USERS = (".git", ".shepherd", "shepherds")


def finding(title, lens="compliance", severity="important", **more):
    return {"title": title, "severity": severity, "pass": lens, "file": "app.py", **more}


def nit(title, lens="compliance", **more):
    return finding(title, lens, "nit", **more)


def bug(title="Off by one", file=None, **more):
    return finding(title, "bug", file=file, **more)


def advice(finding_id, action="accept", **more):
    return {"id": finding_id, "action": action, "reason": f"why {finding_id}", **more}


def _ticket(segment, round, step, attempt=1):
    return None if round is None else f"{segment}.{round}.{step}@{attempt}"


def bytes_of(root):
    """Every file of a checkout but the plans', with git's index and HEAD."""
    paths = [
        path
        for path in Path(root).rglob("*")
        if path.is_file() and path.relative_to(root).parts[0] not in _NOT_THE_USERS
    ]
    return {path: path.read_bytes() for path in [*paths, root / ".git/index", root / ".git/HEAD"]}


class Task(Project):
    """`Task(project)`, then `new()` or `up_to_review()`, and then one method for each step.

    Each returns the ticket as `next --json` gave it, and keeps what `finish` printed in `said`.
    Given a step or a round, it first asserts that this is what comes next.
    """

    def __init__(self, project, remote=True):
        super().__init__(project.root, project.name)
        self.remote = self.root.with_name("remote.git")
        self.workdir = None
        if (self.root / ".git").is_dir():
            # Without a manual check to make, `verify` has no step.
            self.write(MANUAL_CHECK, "Check the greeting by hand.\n")
            (self.root / ".git/info").mkdir(exist_ok=True)
            with (self.root / ".git/info/exclude").open("a") as ignored:
                ignored.write(f"/{MANUAL_CHECK}\n")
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

    def up_to_review(self, *later, review=(), **keys):
        """Write a plan of implement, review and `later`, and take it through implement."""
        implement = IMPLEMENT | {"instructions": "Add the exporter."}
        reviewing = {"id": "review", "kind": "review", "options": BUILTIN, **dict(review)}
        self.plan(implement, reviewing, *later, **keys)
        return self.change("implement@1", {"app.py": "version = 0\n"})

    def begin(self, step=None):
        """Take the next ticket. `step` may name the attempt too, as in `implement@2`."""
        shown = self.next()
        assert shown["state"] == "ready", shown
        assert step in (None, shown["ticket"], shown["ticket"].rpartition("@")[0]), shown["ticket"]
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
        how = ("--amend", "--no-edit") if amend else ("--allow-empty", "-m", "Add a greeting")
        self.git("commit", "-q", *how, cwd=self.workdir)
        self.head = self.git("rev-parse", "HEAD", cwd=self.workdir)
        return self.head

    def change(self, step, files, *args, amend=False, code=0):
        """A step of the implementer's, which commits these files unless they are None."""
        shown = self.begin(step)
        if files is not None:
            self.save(files, amend)
        self.said = self.finish(shown["ticket"], *args, code=code).stdout
        return shown

    def implement(self, files=None, *args, code=0):
        return self.change("implement", files or {"greeting.txt": "hello\n"}, *args, code=code)

    def answer(self, result, step=None, code=0):
        """A step that only returns a result."""
        shown = self.begin(step)
        self.said = self.finish(shown["ticket"], result=result, code=code).stdout
        return shown

    def find(self, *findings, round=None, segment="review", attempt=1):
        return self.answer({"findings": findings}, _ticket(segment, round, "find", attempt))

    def recommend(self, *items, round=None, segment="review"):
        """Each item is an `advice`, or the id of a finding to accept."""
        items = [advice(each) if isinstance(each, str) else each for each in items]
        return self.answer({"recommendations": items}, _ticket(segment, round, "recommend"))

    def decide(self, phrase="accept all", code=0):
        done = self.run("decide", self.name, phrase, code=code)
        self.said = done.stdout + done.stderr

    def fix(self, files=None, round=None, attempt=1, amend=False):
        files = {"app.py": f"version = {round}\n"} if files is None else files
        return self.change(_ticket("review", round, "fix", attempt), files, amend=amend)

    def round(self, number, *findings, say="accept all", files=None):
        """A whole supervised round that ends in a fix."""
        self.find(*findings, round=number)
        self.recommend(*(f"{number}.{i}" for i in range(1, len(findings) + 1)), round=number)
        self.decide(say)
        self.fix(files, round=number)

    def verify(self, files=None):
        return self.change("verify", files, amend=True)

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

    def request(self, reason=None):
        """The one open request, which must have this reason if one is given."""
        shown = self.next()
        assert reason in (None, shown.get("reason")), shown
        (request,) = shown["requests"]
        return request

    def ledger(self):
        return {line["id"]: line for line in self.json("ledger")["findings"]}

    def segment(self, name="review"):
        return next(each for each in self.status()["segments"] if each["id"] == name)

    def stopped(self):
        review = self.segment()
        return review["rounds"], review["stop_reason"]
