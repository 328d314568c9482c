"""Posting the plan's review on the pull request that it reviewed, once the user approves."""

from task_shepherd.engine.due import Act, Ask, Due, End, Facts
from task_shepherd.engine.records import Answer, Outcome
from task_shepherd.kinds.pulls.model.evidence import review_text
from task_shepherd.kinds.pulls.model.remote import RemoteKind
from task_shepherd.kinds.review.model import ledger


def review_key(head: str) -> str:
    """The same in every plan and checkout, so that no head is reviewed twice."""
    return f"review-{head}"


class Publish(RemoteKind):
    def start(self) -> None:
        super().start()
        self.approved: Facts = {}

    def proceed(self) -> Due:
        options = self.segment.options
        if not self.site.forge:
            return End(note=f"{self.site.why_no_forge}, so the review was not posted.")
        if not ledger.rounds(self.state) or not {"number", "head"} <= set(options):
            return End(note="No pull request was reviewed, so there is nothing to post.")
        target = self.site.name_of(options["number"])
        if self.approved:
            return Act("publish_review", doing=f"posting the review of {target}")
        important = any(line.severity == "important" for line in ledger.lines(self.state))
        body = review_text(self.state, options["head"])
        way = "requesting changes" if important else "as a comment"
        text = f"Post this on {target} of {self.site.path}, {way}?\n\n{body}"
        return Ask("publish", text, facts={"body": body, "request_changes": important})

    def told(self, answer: Answer) -> None:
        if answer.verb == "approve":
            self.approved = answer.facts
        else:
            self.ending = End(note="The review was not posted, as the user chose.")

    def succeeded(self, outcome: Outcome) -> None:
        self.ending = End(note=outcome.data["note"])
