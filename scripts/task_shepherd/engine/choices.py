"""The real choices that each request offers, and what each does.

They are no part of a request's text, so rewording one changes no id.
"""

from typing import Literal, NamedTuple

from task_shepherd.engine.due import Ask, Verb
from task_shepherd.engine.requests import Request


class Choice(NamedTuple):
    # A verb that answers, or a command that goes another way or only looks.
    verb: Verb | Literal["revise", "diff"]
    does: str
    # What `decide` is given. Empty: the request's own example.
    words: str = ""


_USUAL: dict[Verb, str] = {
    "approve": "Says yes, and the plan goes on.",
    "decline": "Says no.",
    "resume": "Tries again. The next step is shown your note.",
    "skip": "Goes on without this segment. The plan then ends as partial.",
    "decide": "Answers with the words in quotes.",
    "waive": "Accepts the work as it stands. It is reported as waived.",
    "stop": "Ends this segment here, and goes on with the next.",
}
_RETRY = Choice("resume", "Has the runner try again.")
_STOP_REVIEW = Choice("stop", "Ends this review, and fixes nothing more.")
_STOP_FOLLOWING = Choice("stop", "Stops following, and leaves the pull request open.")
_NO_FORGE = Choice("decide", "Does without a forge: pushes, and opens nothing.", "none")
_NO_PUSH = Choice("decline", "Pushes nothing and keeps the branch. For more work, use revise.")
_REVISE = Choice("revise", "Adds your words to the task. The work is done and reviewed first.")
_SKILLS = [
    Choice("decide", "Uses this for this plan. Any skill that is listed may stand here."),
    Choice("decide", "Uses this, and keeps the choice for later plans.", "builtin always"),
    Choice("decide", "Skips the review in this plan.", "none"),
]
_DIFF = Choice("diff", "Shows the change, and answers nothing.")

# By the request's reason, and where two requests share one, also by the first verb.
# Choices whose verb the request lacks are left out, and a verb with none here gets the usual words.
_CHOICES: dict[str, list[Choice]] = {
    "gate": [
        Choice("approve", "Lets the segment begin."),
        Choice("decline", "Blocks the segment until you resume or skip it."),
    ],
    "declined": [Choice("resume", "Asks you the gate's question again.")],
    "needs": [Choice("resume", "Runs it without what it needs.")],
    "stale": [
        Choice("decide", "Runs their checks again, and redoes only those that fail.", "recheck"),
        Choice("decide", "Gives each of them to an agent again.", "redo"),
    ],
    "stacked": [Choice("decide", "Stops following the other plan, in one of the ways above.")],
    "plan-edit": [
        Choice("approve", "Adopts the edit. A blocked segment that it changes goes on."),
        Choice("decline", "Leaves the plan blocked until the file is put back or edited again."),
    ],
    "protected": [
        Choice("approve", "Accepts these files as they are now."),
        Choice("decline", "Leaves the plan blocked until they are put back."),
    ],
    "worktree-gone": [Choice("resume", "Makes the worktree again from its branch.")],
    "failed": [Choice("resume", "Restores the retries. The next attempt is shown your note.")],
    "question": [Choice("resume", "Gives the agent your note as the answer.")],
    "action": [_RETRY],
    "preapprove": [
        Choice("approve", "Lets the shepherd decide these without you."),
        Choice("decline", "Has you asked about each."),
    ],
    "red-base": [
        Choice("approve", "Starts now. The task must make the checks pass."),
        Choice("decide", "Starts now. These tests may go on failing, but no others."),
        Choice("decline", "Waits for you to mend the base or the plan."),
    ],
    "red-base-declined": [Choice("resume", "Fetches the base, and runs the checks on it again.")],
    "review-skill": [Choice("decide", "Uses this skill. Any other that is listed may stand here.")],
    "findings": [
        Choice("decide", "Decides each as the implementer recommends.", "accept recommended"),
        Choice("decide", "Has every one of them fixed.", "accept all"),
        Choice("decide", "Decides them one by one, as in the examples above.", "..."),
        _STOP_REVIEW,
    ],
    "escalation approve": [
        Choice("approve", "Keeps that part of the fix."),
        Choice("decline", "Has the implementer take it out."),
        _STOP_REVIEW,
    ],
    "needs-human": [
        Choice("approve", "Passes the work."),
        Choice("decline", "Sends the work back with your note."),
    ],
    "review-failed": [Choice("resume", "Allows more rounds.")],
    "split": [
        Choice("approve", "Adds these segments to the plan, and starts them."),
        Choice("decline", "Has the split made again, as your note says."),
    ],
    "declined-split": [Choice("resume", "Has the split made again, as your note says.")],
    "merge-failed": [Choice("resume", "Allows more tries at merging it.")],
    "no-items": [Choice("resume", "Looks for items again.")],
    "items-failed": [Choice("resume", "Tries the failed items again, and shows them your note.")],
    "rules": [
        Choice("decide", "Adopts only those whose numbers you give."),
        Choice("approve", "Adopts all of them."),
        Choice("decline", "Leaves the house rules as they are."),
    ],
    "verify-cap": [Choice("resume", "Goes on verifying.")],
    "rebase-cap": [Choice("resume", "Goes on with the rebase as it stands now.")],
    "cleanup": [
        Choice("approve", "Removes the worktree and the files listed. The branch stays."),
        Choice("decline", "Keeps the worktree."),
    ],
    "ship": [
        Choice("approve", "Pushes this commit now, and opens any pull request that is shown."),
        Choice("decide", "Has the pull request's text written again. The code stays."),
        _NO_PUSH,
    ],
    "forge decide": [
        Choice("decide", "Treats the remote as GitHub.", "github"),
        Choice("decide", "Treats the remote as GitLab.", "gitlab"),
        _NO_FORGE,
    ],
    "forge resume": [Choice("resume", "Tries again, once you have signed in."), _NO_FORGE],
    "forge-down": [_RETRY],
    "tracker": [
        Choice("approve", "Applies all of them."),
        Choice("decide", "Applies only those whose numbers you give."),
        Choice("decline", "Applies none."),
    ],
    "publish": [Choice("approve", "Posts this review."), Choice("decline", "Posts nothing.")],
    "escalation decide": [
        Choice("decide", "Tells the agent what to do."),
        Choice("approve", "Leaves it to the agent."),
        Choice("decline", "Lets these be, and goes on following."),
        _STOP_FOLLOWING,
    ],
    "merge": [
        Choice("approve", "Merges this commit."),
        Choice("decline", "Goes on following without merging."),
        _STOP_FOLLOWING,
    ],
    "merge-dropped": [Choice("resume", "Asks the forge to merge again."), _STOP_FOLLOWING],
    "follow-cap": [Choice("resume", "Allows as many rounds again."), _STOP_FOLLOWING],
    "follow-quiet": [Choice("resume", "Goes on following."), _STOP_FOLLOWING],
}
# Verbs that still answer, but mean the same as a choice that is shown.
_SYNONYMS = {("stale", "approve")}
# Where the user looks at the work, and so may want more of it.
_ABOUT_THE_WORK = ("ship", "cleanup", "findings", "merge")


def choices_of(request: Request) -> list[Choice]:
    ask = request.ask
    own = [
        each._replace(does=does)
        for each in _described(ask)
        if each.verb in ask.verbs and (does := ask.labels.get(each.words or each.verb, each.does))
    ]
    covered = {each.verb for each in own}
    rest = [v for v in ask.verbs if v not in covered and (ask.reason, v) not in _SYNONYMS]
    return [
        *(each._replace(words=each.words or ask.example) for each in own),
        *(Choice(verb, _USUAL[verb], ask.example) for verb in rest),
        *([_REVISE] if request.revisable and ask.reason in _ABOUT_THE_WORK else []),
        *([_DIFF] if ask.reason == "ship" else []),
    ]


def _described(ask: Ask) -> list[Choice]:
    # The first release's question is about one review, and its answer cannot be kept.
    if ask.reason == "review-skill" and "key" not in ask.facts:
        return _SKILLS
    return _CHOICES.get(" ".join([ask.reason, *ask.verbs[:1]])) or _CHOICES.get(ask.reason, [])
