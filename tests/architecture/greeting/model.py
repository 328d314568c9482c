"""An agent words a greeting, the user approves it, and the runner writes it to a file."""

from typing import TypedDict, cast

from task_shepherd.engine.due import Due, End, Step
from task_shepherd.engine.kind import Kind
from task_shepherd.engine.names import Action, Brief, Nothing, Question
from task_shepherd.engine.records import Answer, Attempt, Outcome


class GreetingOptions(TypedDict):
    file: str


class Words(TypedDict):
    text: str


class WriteArgs(Words):
    file: str


class Written(TypedDict):
    letters: int


COMPOSE: Brief[Nothing, Words] = Brief("compose", "greeting")
MAY_WRITE: Question[Words, Nothing] = Question("greeting")
WRITE: Action[WriteArgs, Written] = Action("write_greeting")


class Greeting(Kind):
    def start(self) -> None:
        self.text, self.approved, self.letters = "", False, 0

    @property
    def options(self) -> GreetingOptions:
        return cast(GreetingOptions, self.segment.options)

    def due(self) -> Due:
        if not self.text:
            return COMPOSE(Step(self.id, writes=False), {})
        if not self.approved:
            return MAY_WRITE(f"Write '{self.text}'?", {"text": self.text})
        if not self.letters:
            return WRITE({"text": self.text, "file": self.options["file"]}, "writing the greeting")
        return End(note=f"Wrote {self.letters} letters.")

    def step_done(self, attempt: Attempt) -> None:
        self.text = COMPOSE.result(attempt)["text"]

    def answered(self, answer: Answer) -> None:
        self.approved = answer.verb == "approve"
        if not self.approved:
            self.text = ""

    def acted(self, outcome: Outcome) -> None:
        if (written := WRITE.result(outcome)) is not None:
            self.letters = written["letters"]

    def status(self) -> Written:
        return {"letters": self.letters}
