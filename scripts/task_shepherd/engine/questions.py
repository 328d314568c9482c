"""An agent's questions: who may answer them, the shepherd or only the user."""

import re

from task_shepherd.engine.due import Step
from task_shepherd.engine.records import Attempt, Hold, Reply
from task_shepherd.engine.state import Run, State
from task_shepherd.engine.steering import add_reply

ANSWERS_PER_STEP = 3
_BRIEF = "answer"
_SECRETS = (
    r"(?i)(?<![a-z])(pass(word|phrase|code)s?|secrets?|credentials?|(sign|log)[ -]?in|2fa|mfa|otp"
    r"|(api|access|ssh|private|deploy|signing)[ _-]?keys?"
    r"|(api|access|auth|oauth|bearer|github|gitlab|gh|npm|deploy)[ _-]?tokens?)(?![a-z])"
)


def hold_for(state: State, run: Run, attempt: Attempt) -> Hold | None:
    questions = attempt.result.get("questions")
    if not questions:
        return None
    step = attempt.ticket.step
    context = [attempt.note] if attempt.note and attempt.outcome == "blocked" else []
    text = "\n".join([*context, *questions])
    answered = run.step(_answer_id(step.id)).attempts
    answerable = (
        state.plan.unsupervised
        and step.actor != "shepherd"
        and answered < ANSWERS_PER_STEP
        and not re.search(_SECRETS, text)
    )
    return Hold("question", text, step.id, answerable)


def answer_step(run: Run, hold: Hold) -> Step:
    asker = next(each.ticket.step for each in run.attempts if each.ticket.step.id == hold.step)
    return Step(_answer_id(hold.step), _BRIEF, writes=False, workspace=asker.workspace)


def is_answer(step: Step) -> bool:
    return step.brief == _BRIEF


def answer_closed(state: State, run: Run, attempt: Attempt) -> None:
    """Anything but a clean answer passes the question on to the user."""
    if run.hold is None:
        return
    if attempt.outcome == "done" and not attempt.result.get("questions"):
        add_reply(state, Reply(run.id, "shepherd", attempt.note, run.hold.text))
        run.hold = None
    else:
        run.hold = run.hold._replace(answerable=False)


def _answer_id(step_id: str) -> str:
    return f"{step_id}.answer"
