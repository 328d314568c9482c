"""Pushing one commit, and opening its pull request, once the user has approved or authorized it."""

from collections.abc import Mapping
from typing import NotRequired, Required, TypedDict, cast

from task_shepherd.engine.due import IMPLEMENTER, Ask, Due, End, Facts, Step, Verb
from task_shepherd.engine.kind import Kind
from task_shepherd.engine.names import Action, Brief, Nothing, Question, Setting, has_early_wording
from task_shepherd.engine.records import Answer, Attempt, Outcome
from task_shepherd.engine.state import State
from task_shepherd.forges import posted
from task_shepherd.kinds.pulls.model.evidence import evidence
from task_shepherd.kinds.pulls.model.remote import (
    UPSTREAM,
    ForgeLink,
    Instruction,
    RemoteOptions,
    Site,
    StoredSite,
    read_instruction,
)
from task_shepherd.kinds.pulls.model.summary import Change, summary
from task_shepherd.kinds.review.model.observed import observed
from task_shepherd.kinds.task.model.verify import verified_commit
from task_shepherd.plan.model import EXECUTOR
from task_shepherd.text import joined


class ShipOptions(RemoteOptions, total=False):
    """`schemas/options/ship.schema.json`"""

    issue: int
    upstream: str


class PullDraft(TypedDict):
    """`schemas/pull-draft.schema.json`"""

    title: str
    body: str
    questions: NotRequired[list[str]]


class PushArgs(TypedDict):
    branch: str
    commit: str


class Offer(PushArgs):
    """What could be shipped, as the runner found it."""

    # Where a push goes, and the commits that it would take, one a line.
    address: str
    log: str
    uncommitted: bool
    # The branch that a new pull request would go into; empty if none is to be opened.
    into: str
    # Absent in a plan of the first edition, whose question stays as it was and so keeps its id.
    change: NotRequired[Change]
    # The plan's own earlier push, if the commit does not descend from it.
    replaces: NotRequired[str]
    # Where the pull request is, if the push goes to a fork of that.
    upstream: NotRequired[StoredSite]
    # There only if the push is authorized: why the user is asked all the same.
    held: NotRequired[list[str]]


class Shipment(PushArgs, total=False):
    """What the user approves. The last four are there if a pull request is to be opened."""

    address: Required[str]
    into: str
    title: str
    body: str
    # The path of the fork's upstream, if it is opened there.
    upstream: str


class PullLink(TypedDict):
    number: int
    url: str


class ShipResult(TypedDict, total=False):
    offer: Offer
    pull: PullLink
    # What the user's authority lets go out unasked.
    authorized: Shipment
    # The offer no longer holds.
    moved: bool
    remarks: list[str]


class ShipStatus(TypedDict):
    pushed: str | None
    pull_request: PullLink | None


FIND_OFFER: Action[Nothing, ShipResult] = Action("ship_look")
WATCH_BRANCH: Action[Nothing, ShipResult] = Action("ship_glance", probe=True)
PUSH: Action[PushArgs, ShipResult] = Action("ship_push")
OPEN_PULL: Action[Nothing, ShipResult] = Action("ship_open")
DRAFT: Brief[Nothing, PullDraft] = Brief("pull_draft", "pull-draft")
PUSH_AUTHORITY: Setting[bool] = Setting("push-authority", False)
_MAY_PUSH: Question[Shipment, Nothing] = Question("ship")
_MAY_OPEN: Question[Shipment, Instruction] = Question(
    "ship", ("approve", "decline", "decide"), "what to change in the text"
)


def shipped(state: State) -> "Ship | None":
    """The last `ship` segment that has a pull request."""
    return next((kind for kind in reversed(state.kinds(Ship)) if kind.pull), None)


class Ship(Kind):
    # Outlives a reopening: only our own earlier push may be replaced by an amended commit.
    last_pushed = ""

    def start(self) -> None:
        self.link = ForgeLink(self)
        self.offer: Offer | None = None
        self.draft: PullDraft = {"title": "", "body": ""}
        self.drafted = self.pushed = False
        self.requested_edits: list[str] = []
        self.approved: Shipment | None = None
        # Nobody has read what is shipped, so it is opened as a draft.
        self.unasked = False
        self.remarks: list[str] = []
        self.pull: PullLink | None = None
        self.ending: End | None = None

    @property
    def options(self) -> ShipOptions:
        return cast(ShipOptions, self.segment.options)

    def arrived(self, remotes: Mapping[str, str]) -> None:
        self.link.arrived(remotes)
        if not self.pushed or (self.offer and self.offer["into"] and not self.pull):
            self.approved, self.unasked, self.pushed = None, False, False
            if self.offer and self.offer["address"] not in remotes.values():
                self.offer = None
            # These were found with the other machine's authority and remotes.
            if self.offer and ("held" in self.offer or "upstream" in self.offer):
                self.offer = None

    def destination(self, offer: Offer) -> Site:
        """The repository that has the pull request."""
        return Site(**offer["upstream"]) if "upstream" in offer else self.link.site

    def fork(self, offer: Offer) -> str:
        return self.link.site.path if "upstream" in offer else ""

    def due(self) -> Due:
        return self.ending or self.link.due(self._shipping)

    def _shipping(self) -> Due:
        site, worktree = self.link.site, self.state.worktree
        if not site.remote:
            kept = f" The work stays on {worktree.branch}." if worktree else ""
            return End(note=f"{site.why_no_forge}, so nothing was pushed.{kept}")
        if (offer := self.offer) is None:
            return FIND_OFFER({}, "looking at what there is to ship")
        if not self.approved and offer["into"] and not self.drafted:
            step = DRAFT(Step(f"{self.id}.draft", writes=False), {})
            return step._replace(role=EXECUTOR, actor=IMPLEMENTER) if worktree else step
        if not self.approved:
            watching = WATCH_BRANCH({}, "for your answer on the push")
            return self._question(offer)._replace(meanwhile=watching)
        branch, commit = offer["branch"], offer["commit"]
        if not self.pushed:
            return PUSH({"branch": branch, "commit": commit}, f"pushing {branch}")
        if offer["into"] and not self.pull:
            return OPEN_PULL({}, f"opening the pull request for {branch}")
        pushed = f"Pushed {commit} to {branch} on {site.remote}."
        if self.unasked:
            draft = " The pull request is a draft." if self.pull else ""
            pushed += f" The user had authorized the push, and was not asked.{draft}"
        return End(note=joined("\n", pushed, *self.remarks, self._pull_line()))

    def shipment(self, offer: Offer) -> Shipment:
        pushed = Shipment(commit=offer["commit"], branch=offer["branch"], address=offer["address"])
        if not offer["into"]:
            return pushed
        title, appendix = " ".join(self.draft["title"].split()), self.appendix()
        text = posted.fitted(self.draft["body"].strip(), posted.LONGEST - len(appendix) - 2)
        opened: Shipment = {**pushed, "into": offer["into"], "title": title}
        opened["body"] = joined("\n\n", text, appendix)
        if "upstream" in offer:
            opened["upstream"] = offer["upstream"]["path"]
        return opened

    def unread_shipment(self, offer: Offer) -> Shipment:
        """As `shipment`, with an agent's text that calls nobody and closes no issue."""
        shipment = self.shipment(offer)
        if offer["into"]:
            appendix = self.appendix()
            text = posted.inert(shipment["body"].removesuffix(appendix))
            shipment["title"] = posted.inert(shipment["title"])[: posted.LONGEST_DRAFT_TITLE]
            shipment["body"] = text + appendix
        return shipment

    def _question(self, offer: Offer) -> Ask:
        commit, branch, address = offer["commit"], offer["branch"], offer["address"]
        facts = self.shipment(offer)
        held: list[str] = offer.get("held", [])
        verified = verified_commit(self.state) or commit
        # An open request keeps its id only if its text stays, so older journals keep their word.
        tried = "checked" if any(each.checkpoint for each in self.state.attempts) else "verified"
        text = joined(
            "\n",
            f"Push commit {commit} to the branch {branch} on {self.link.site.remote} ({address})?",
            *(f"  {line}" for line in offer["log"].splitlines()),
            "Uncommitted changes are left out." if offer["uncommitted"] else "",
            f"This is not the commit that was {tried}, {verified[:12]}."
            if verified != commit
            else "",
            f"This is a forced push. It replaces the plan's own {offer['replaces'][:12]} there."
            if "replaces" in offer
            else "",
            f"That updates {self._pull_line()}" if self.pull else "",
            f"`authorize push` does not cover this: {'; '.join(held)}." if held else "",
            *self._about(offer),
        )
        if not (into := offer["into"]):
            labels = {} if has_early_wording(self.state) else {"approve": "Pushes this commit now."}
            return _MAY_PUSH(text, facts)._replace(labels=labels)
        where = f"{into} of {facts['upstream']}" if "upstream" in facts else into
        text += f"\nThis is then opened against {where}:\n\n{facts['title']}\n\n{facts['body']}"
        return _MAY_OPEN(text, facts)

    def _about(self, offer: Offer) -> list[str]:
        # A new pull request's text, which is shown below, has the evidence.
        if change := offer.get("change"):
            return summary(self.state, change, with_evidence=not offer["into"])
        seen = [] if offer["into"] else observed(self.state).lines()
        return [*seen, "Declining keeps the branch and pushes nothing."]

    def appendix(self) -> str:
        """What the runner adds below the drafted text, from its own records."""
        issue: int | None = self.options.get("issue")
        whole = joined("\n\n", f"Closes #{issue}." if issue else "", *evidence(self.state))
        return posted.fitted(whole, posted.LONGEST // 2)

    def _pull_line(self) -> str:
        pull = self.pull
        return f"{self.link.site.name_of(pull['number'])}: {pull['url']}" if pull else ""

    def acted(self, outcome: Outcome) -> None:
        if self.link.takes_outcome(outcome):
            return
        if found := FIND_OFFER.result(outcome):
            self.offer, self.pull = found["offer"], found.get("pull", self.pull)
            if "upstream" in self.offer:
                UPSTREAM.put(self.state, self.offer["upstream"]["remote"])
            if "authorized" in found:
                self.approved, self.unasked = found["authorized"], True
        elif WATCH_BRANCH.result(outcome) and not self.approved:
            self.offer = None
        elif "moved" in (PUSH.result(outcome) or {}):
            self.offer, self.approved, self.unasked = None, None, False
        elif (pushed := PUSH.result(outcome)) is not None:
            self.pushed, self.last_pushed = True, PUSH.args(outcome)["commit"]
            self.remarks += pushed.get("remarks", ())
        elif opened := OPEN_PULL.result(outcome):
            self.pull = opened["pull"]

    def step_done(self, attempt: Attempt) -> None:
        self.draft = DRAFT.result(attempt)
        self.drafted = len(self.draft.get("questions", ())) == 0
        # Looked at again, so that the question shows the branch as it is now.
        self.offer = None

    def read_answer(self, ask: Ask, verb: Verb, text: str) -> Facts:
        return self.link.read_answer(ask, verb, text) or read_instruction(verb, text)

    def answered(self, answer: Answer) -> None:
        if self.link.takes_answer(answer):
            return
        if answer.verb == "approve":
            self.approved = _MAY_PUSH.facts(answer)
        elif answer.verb == "decide":
            self.requested_edits.append(_MAY_OPEN.reading(answer)["text"])
            self.drafted = False
        else:
            branch = _MAY_PUSH.facts(answer)["branch"]
            self.ending = End("skipped", f"The user declined the push. {branch} is kept.")

    def pushed_commit(self) -> str:
        return self.last_pushed

    def status(self) -> ShipStatus:
        return {"pushed": self.last_pushed or None, "pull_request": self.pull}
