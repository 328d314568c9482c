"""What both fakes hold and the rules that both enforce. Tests arrange and inspect this."""

import itertools
import subprocess
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

ACCOUNT = "me"
FORK = "me/shop"
LONGEST_BODY, LONGEST_TITLE = 65536, 255
_ids = itertools.count(1000)


def _new_id():
    return field(default_factory=lambda: next(_ids))


class Refusal(Exception):
    def __init__(self, status, message, headers=None):
        super().__init__(message)
        self.status, self.headers = status, headers or {}


class Write(NamedTuple):
    kind: str
    subject: object = None
    text: str = ""


@dataclass
class Note:
    author: str
    body: str
    # "approved" or "changes", which makes this a review.
    verdict: str = ""
    id: int = _new_id()
    internal: bool = False
    # Part of a review that its author has not submitted.
    pending: bool = False

    def __post_init__(self):
        self._first_body = self.body

    @property
    def edited(self):
        return self.body != self._first_body


@dataclass
class Thread:
    notes: list
    path: str = "app.py"
    line: int = 1
    resolved: bool = False
    id: int = _new_id()


@dataclass
class Job:
    name: str
    # passed, failed, cancelled, running or manual
    state: str
    log: str = ""
    # `allow_failure` on GitLab, `continue-on-error` on GitHub.
    optional: bool = False
    # On GitHub: named by the branch's rules; reported by another service, as a commit status.
    required: bool = False
    external: bool = False
    # On GitLab: makes this a trigger job. The key of that pipeline in `World.jobs`.
    triggers: str = ""
    id: int = _new_id()


@dataclass
class Pull:
    number: int
    branch: str
    base: str = "main"
    title: str = "A change"
    body: str = ""
    author: str = ACCOUNT
    state: str = "open"
    head: str = ""
    draft: bool = False
    conflict: bool = False
    behind: bool = False
    queued: bool = False
    # The forge has not worked out yet whether it can be merged.
    computing: bool = False
    merged_by: str = ""
    # The bare repository of a fork.
    fork: object = None
    # While set, the forge goes on showing the old head after a push.
    lagging: bool = False
    notes: list = field(default_factory=list)
    threads: list = field(default_factory=list)

    def say(self, author, body, verdict="", **fields):
        self.notes.append(Note(author, body, verdict, **fields))
        return self.notes[-1]

    def thread(self, author, body, **place):
        self.threads.append(Thread([Note(author, body)], **place))
        return self.threads[-1]

    @property
    def verdicts(self):
        opinions = (note for note in self.notes if note.verdict in ("approved", "changes"))
        return {note.author: note.verdict for note in opinions}

    @property
    def has_pending_review(self):
        return any(note.pending for note in self.notes)


@dataclass
class Issue:
    number: int
    title: str
    body: str = ""
    author: str = "member"
    state: str = "open"
    notes: list = field(default_factory=list)
    labels: list = field(default_factory=list, kw_only=True)
    confidential: bool = False
    # In order: ("label", who, name), ("edit",) and ("rename",).
    history: list = field(default_factory=list, kw_only=True)

    say = Pull.say

    def label(self, who, name):
        self.labels.append(name)
        self.history.append(("label", who, name))


def git(directory, *arguments):
    command = ["git", "-C", str(directory), *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


class World:
    def __init__(self, bare, head_ref):
        self.bare, self._head_ref = bare, head_ref
        self.pulls, self.issues, self.jobs = {}, {}, defaultdict(list)
        # Those who may write. The comments of "private" do not show that it belongs.
        self.members = {ACCOUNT, "member", "private"}
        # They belong too, but may only read.
        self.guests = {"guest"}
        self.requires_approval = self.merge_queue = self.requires_resolved = False
        # The base is protected against this account, although it may write.
        self.protected = False
        self.methods = ["merge", "squash", "rebase"]
        # The bare repository of this account's fork.
        self.fork = None
        self.labels = {"bug": "Something is wrong", "good first issue": None}
        self.writes = []
        self.after_write = lambda write: None
        self._numbers = itertools.count(1)

    def add_pull(self, branch, **fields):
        pull = Pull(next(self._numbers), branch, **fields)
        self.pulls[pull.number] = pull
        self.see_pushes()
        return pull

    def add_issue(self, title, body="", **fields):
        issue = Issue(next(self._numbers), title, body, **fields)
        self.issues[issue.number] = issue
        return issue

    def add_job(self, pull, name, state, **fields):
        self.jobs[pull.head].append(Job(name, state, **fields))
        return self.jobs[pull.head][-1]

    def job(self, job_id):
        return next(job for jobs in self.jobs.values() for job in jobs if job.id == int(job_id))

    def see_pushes(self):
        for pull in self.pulls.values():
            if pull.state == "open" and not pull.lagging:
                ref = self._head_ref.format(pull.number)
                git(self.bare, "fetch", "-q", str(pull.fork or "."), f"+{pull.branch}:{ref}")
                pull.head = git(self.bare, "rev-parse", ref)

    def branches(self, bare=None):
        return git(bare or self.bare, "branch", "--format=%(refname:short)").split()

    @property
    def kinds(self):
        return [write.kind for write in self.writes]

    def wrote(self, *write):
        self.writes.append(Write(*write))
        self.after_write(self.writes[-1])

    def verdicts(self, pull):
        return {said for who, said in pull.verdicts.items() if who in self.members}

    def blocked(self, pull):
        return self.requires_approval and self.verdicts(pull) != {"approved"}

    def unresolved(self, pull):
        return self.requires_resolved and not all(thread.resolved for thread in pull.threads)

    def lacks_required_check(self, pull):
        return any(job.required and job.state != "passed" for job in self.jobs[pull.head])

    @property
    def may_merge(self):
        return ACCOUNT in self.members and not self.protected

    def _fits(self, body, title=""):
        if len(body) > LONGEST_BODY or len(title) > LONGEST_TITLE:
            raise Refusal(422, "Body or title is too long")

    def open_pull(self, branch, base, title, body, fork=None, draft=False):
        self._fits(body, title)
        if branch not in self.branches(fork) or base not in self.branches():
            raise Refusal(422, "No such branch")
        if any((p.branch, p.fork, p.state) == (branch, fork, "open") for p in self.pulls.values()):
            raise Refusal(409, "One already exists for this branch")
        pull = self.add_pull(branch, base=base, title=title, body=body, fork=fork, draft=draft)
        self.wrote("open", pull.number, body)
        return pull

    def post(self, kind, notes, subject, body, verdict="", **fields):
        self._fits(body)
        notes.append(Note(ACCOUNT, body, verdict, **fields))
        self.wrote(kind, subject, body)
        return notes[-1]

    def resolve(self, thread):
        thread.resolved = True
        self.wrote("resolve", thread.id)

    def retry(self, jobs, failed):
        for job in failed:
            jobs[jobs.index(job)] = Job(job.name, "running")
        self.wrote("retry", [job.name for job in failed])

    def merge(self, pull, head, method, queue=False):
        if head != pull.head:
            raise Refusal(409, "The head has moved")
        unmet = self.blocked(pull) or self.unresolved(pull) or self.lacks_required_check(pull)
        if pull.state != "open" or pull.draft or pull.conflict or pull.computing or unmet:
            raise Refusal(405, "Not mergeable")
        if queue:
            pull.queued = True
        else:
            pull.state, pull.merged_by = "merged", method
        self.wrote("enqueue" if queue else "merge", pull.number, head)

    def retarget(self, pull, base):
        pull.base = base
        self.wrote("retarget", pull.number, base)

    def open_issue(self, title, body, labels=()):
        self._fits(body, title)
        issue = self.add_issue(title, body, author=ACCOUNT, labels=list(labels))
        self.wrote("issue", issue.number, body)
        return issue

    def edit_issue(self, issue, title, body=None):
        body = issue.body if body is None else body
        self._fits(body, title)
        issue.title, issue.body = title, body
        self.wrote("edit", issue.number, body)
