"""Posting the plan's review on the pull request that it reviewed, once the user approves."""

from collections.abc import Mapping
from typing import TypedDict, cast

from task_shepherd.engine.due import Ask, Due, End, Facts, Verb
from task_shepherd.engine.kind import Kind
from task_shepherd.engine.names import Action, Nothing, Question
from task_shepherd.engine.records import Answer, Outcome
from task_shepherd.kinds.pulls.model.evidence import review_text
from task_shepherd.kinds.pulls.model.remote import ForgeLink, RemoteOptions
from task_shepherd.kinds.review.model import ledger


class PublishOptions(RemoteOptions, total=False):
    """`schemas/options/publish.schema.json`"""

    number: int
    head: str


class ReviewPost(TypedDict):
    body: str
    request_changes: bool


class Published(TypedDict):
    note: str


PUBLISH: Action[Nothing, Published] = Action("publish_review")
_MAY_POST: Question[ReviewPost, Nothing] = Question("publish")


def review_key(head: str) -> str:
    """The name of a head's review. It is the same in every plan, so none is posted twice."""
    return f"review-{head}"


class Publish(Kind):
    def start(self) -> None:
        self.link = ForgeLink(self)
        self.approved: ReviewPost | None = None
        self.ending: End | None = None

    @property
    def options(self) -> PublishOptions:
        return cast(PublishOptions, self.segment.options)

    def arrived(self, remotes: Mapping[str, str]) -> None:
        self.link.arrived(remotes)
        self.approved = None

    def due(self) -> Due:
        return self.ending or self.link.due(self._publishing)

    def _publishing(self) -> Due:
        site, number, head = self.link.site, self.options.get("number"), self.options.get("head")
        if not site.forge:
            return End(note=f"{site.why_no_forge}, so the review was not posted.")
        if not (ledger.rounds(self.state) and number and head):
            return End(note="No pull request was reviewed, so there is nothing to post.")
        if self.approved:
            return PUBLISH({}, f"posting the review of {site.name_of(number)}")
        important = any(line.severity == "important" for line in ledger.lines(self.state))
        body = review_text(self.state, head)
        way = "requesting changes" if important else "as a comment"
        text = f"Post this on {site.name_of(number)} of {site.path}, {way}?\n\n{body}"
        return _MAY_POST(text, {"body": body, "request_changes": important})

    def read_answer(self, ask: Ask, verb: Verb, text: str) -> Facts:
        return self.link.read_answer(ask, verb, text) or {}

    def answered(self, answer: Answer) -> None:
        if answer.verb == "approve":
            self.approved = _MAY_POST.facts(answer)
        elif not self.link.takes_answer(answer):
            self.ending = End(note="The review was not posted, as the user chose.")

    def acted(self, outcome: Outcome) -> None:
        if not self.link.takes_outcome(outcome) and (published := PUBLISH.result(outcome)):
            self.ending = End(note=published["note"])
