"""An agent's questions: who may answer them, the shepherd or only the user."""

import re
from collections.abc import Sequence
from typing import Literal, TypedDict, cast

from task_shepherd.engine.due import SHEPHERD, Facts, Step
from task_shepherd.engine.events import TicketClosed
from task_shepherd.engine.names import Brief, Nothing
from task_shepherd.engine.progress import SegmentProgress
from task_shepherd.engine.records import Attempt, Hold, Reply
from task_shepherd.engine.state import State
from task_shepherd.engine.steering import add_reply

ANSWERS_PER_STEP = 3
ANSWER: Brief[Nothing, Nothing] = Brief("answer")
# The first release did not record its ruling, so its journals are read with this very pattern.
# Give `answerer` a pattern of its own before you change it.
_SECRETS_IN_FIRST_RELEASE = (
    r"(?i)(?<![a-z])(pass(word|phrase|code)s?|secrets?|credentials?|(sign|log)[ -]?in|2fa|mfa|otp"
    r"|(api|access|ssh|private|deploy|signing)[ _-]?keys?"
    r"|(api|access|auth|oauth|bearer|github|gitlab|gh|npm|deploy)[ _-]?tokens?)(?![a-z])"
)


class StepResult(TypedDict, total=False):
    """What any step's result may hold: `schemas/step-result.schema.json`."""

    summary: str
    evidence: str | list[object]
    risks: str | list[object]
    blockers: str | list[object]
    questions: Sequence[str]
    follow_ups: list[object]


def questions_in(result: Facts) -> Sequence[str]:
    return cast(StepResult, result).get("questions", ())


def answerer(state: State, attempt: Attempt) -> Literal["shepherd", "user"]:
    """Rule on who is asked the attempt's questions first."""
    step = attempt.ticket.step
    answered = state.progress[attempt.ticket.segment].step(_answer_id(step.id)).attempts
    may_answer = state.plan.unsupervised and step.actor != SHEPHERD and answered < ANSWERS_PER_STEP
    secret = may_answer and re.search(_SECRETS_IN_FIRST_RELEASE, _asked(attempt))
    return "shepherd" if may_answer and not secret else "user"


def hold_for(state: State, attempt: Attempt, event: TicketClosed) -> Hold | None:
    if not questions_in(attempt.result):
        return None
    who = event.get("answerer") or answerer(state, attempt)
    return Hold("question", _asked(attempt), attempt.ticket.step.id, who == "shepherd")


def _asked(attempt: Attempt) -> str:
    context = [attempt.note] if attempt.note and attempt.outcome == "blocked" else []
    return "\n".join([*context, *questions_in(attempt.result)])


def answer_step(progress: SegmentProgress, hold: Hold) -> Step:
    asker = next(each.ticket.step for each in progress.attempts if each.ticket.step.id == hold.step)
    return ANSWER(Step(_answer_id(hold.step), writes=False, workspace=asker.workspace), {})


def is_answer(step: Step) -> bool:
    return ANSWER.matches(step)


def answer_closed(state: State, progress: SegmentProgress, attempt: Attempt) -> None:
    """Apply the shepherd's answer. Anything but a clean one passes the question to the user."""
    if progress.hold is None:
        return
    if attempt.outcome == "done" and not questions_in(attempt.result):
        add_reply(state, Reply(progress.id, "shepherd", attempt.note, progress.hold.text))
        progress.hold = None
    else:
        progress.hold = progress.hold._replace(answerable=False)


def _answer_id(step_id: str) -> str:
    return f"{step_id}.answer"
