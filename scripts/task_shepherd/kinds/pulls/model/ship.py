"""Pushing one commit, and opening its pull request, once the user has approved exactly that."""

from typing import Any, NamedTuple

from task_shepherd.engine.due import IMPLEMENTER, SHEPHERD, Act, Ask, Due, End, Facts, Step
from task_shepherd.engine.records import Answer, Attempt, Outcome
from task_shepherd.engine.state import State
from task_shepherd.kinds.pulls.model.evidence import evidence
from task_shepherd.kinds.pulls.model.remote import RemoteKind
from task_shepherd.kinds.task.model.verify import verified_commit
from task_shepherd.plan.model import EXECUTOR, PRIMARY

_GLANCE = Act("ship_glance", doing="for your answer on the push", probe=True)


class Offer(NamedTuple):
    """What could be shipped, as the runner found it."""

    branch: str
    commit: str
    # Where a push goes.
    address: str
    # The commits that would be pushed, one a line.
    log: str = ""
    uncommitted: bool = False
    # The branch that a new pull request would go into; empty if none is to be opened.
    into: str = ""


def shipped(state: State) -> "Ship | None":
    kinds = state.kinds(Ship)
    return next((kind for kind in reversed(kinds) if kind.pull), None)


class Ship(RemoteKind):
    # Outlives a reopening: only our own earlier push may be replaced by an amended commit.
    last_pushed = ""

    def start(self) -> None:
        super().start()
        self.offer: Offer | None = None
        self.draft: Facts = {}
        self.drafted = False
        self.wishes: list[str] = []
        self.approved: Facts = {}
        self.remarks: list[str] = []
        self.pushed = False
        # Its number and url.
        self.pull: Facts = {}

    def proceed(self) -> Due:
        if not self.site.remote:
            kept = (
                f" The work stays on {self.state.worktree.branch}." if self.state.worktree else ""
            )
            return End(note=f"{self.site.why_no_forge}, so nothing was pushed.{kept}")
        if (offer := self.offer) is None:
            return Act("ship_look", doing="looking at what there is to ship")
        if not self.approved:
            return self._drafting() if offer.into and not self.drafted else self._question(offer)
        if not self.pushed:
            args = {"branch": offer.branch, "commit": offer.commit}
            return Act("ship_push", args, f"pushing {offer.branch}")
        if offer.into and not self.pull:
            return Act("ship_open", doing=f"opening the pull request for {offer.branch}")
        pushed = f"Pushed {offer.commit} to {offer.branch} on {self.site.remote}."
        return End(note="\n".join([pushed, *self.remarks, *self._pull_line()]))

    def _drafting(self) -> Step:
        role, actor = (EXECUTOR, IMPLEMENTER) if self.state.worktree else (PRIMARY, SHEPHERD)
        step_id = f"{self.id}.draft"
        return Step(step_id, "pull_draft", role, actor, writes=False, result="pull-draft")

    def _question(self, offer: Offer) -> Ask:
        facts = {"commit": offer.commit, "branch": offer.branch, "address": offer.address}
        lines = [
            f"Push commit {offer.commit} to the branch {offer.branch} "
            f"on {self.site.remote} ({offer.address})?",
            *(f"  {line}" for line in offer.log.splitlines()),
            *self._warnings(offer),
            *(f"That updates {line}" for line in self._pull_line()),
            "Declining keeps the branch and pushes nothing.",
        ]
        if not offer.into:
            return Ask("ship", "\n".join(lines), facts=facts, meanwhile=_GLANCE)
        title = " ".join(self.draft["title"].split())
        body = "\n\n".join(filter(None, [self.draft["body"].strip(), self.appendix()]))
        lines += [f"This is then opened against {offer.into}:", "", title, "", body]
        verbs = ("approve", "decline", "decide")
        facts |= {"into": offer.into, "title": title, "body": body}
        return Ask("ship", "\n".join(lines), verbs, facts, "what to change in the text", _GLANCE)

    def appendix(self) -> str:
        """What the runner adds below the drafted text, from its own records."""
        issue = self.segment.options.get("issue")
        return "\n\n".join([*([f"Closes #{issue}."] if issue else []), *evidence(self.state)])

    def _warnings(self, offer: Offer) -> list[str]:
        warnings = ["Uncommitted changes are left out."] if offer.uncommitted else []
        verified = verified_commit(self.state)
        if verified and verified != offer.commit:
            warnings.append(f"This is not the commit that was verified, {verified[:12]}.")
        return warnings

    def _pull_line(self) -> list[str]:
        return (
            [f"{self.site.name_of(self.pull['number'])}: {self.pull['url']}"] if self.pull else []
        )

    def succeeded(self, outcome: Outcome) -> None:
        data = outcome.data
        self.pull = data.get("pull", self.pull)
        self.remarks += data.get("remarks", ())
        if outcome.name == "ship_look":
            self.offer = Offer(**data["offer"])
        elif outcome.name == _GLANCE.name and not self.approved:
            self.offer = None
        elif outcome.name == "ship_push":
            self.pushed, self.last_pushed = True, outcome.args["commit"]

    def step_done(self, attempt: Attempt) -> None:
        self.draft, self.drafted = attempt.result, not attempt.result.get("questions")
        # Looked at again, so that the question shows the branch as it is now.
        self.offer = None

    def told(self, answer: Answer) -> None:
        if answer.verb == "approve":
            self.approved = answer.facts
        elif answer.verb == "decide":
            self.wishes.append(answer.reading["text"])
            self.drafted = False
        else:
            branch = answer.facts["branch"]
            self.ending = End("skipped", f"The user declined the push. {branch} is kept.")

    def status(self) -> dict[str, Any]:
        return {"pushed": self.last_pushed or None, "pull_request": dict(self.pull) or None}
