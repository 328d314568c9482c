"""What the scripted stand-ins for the agent and the user do, as shell commands in the workdir."""

from typing import Literal, NamedTuple


class ScriptedStep(NamedTuple):
    ticket: str
    command: str
    status: Literal["done", "blocked"]
    note: str
    # What the check must say where it is meant to refuse the work.
    refusal: str = ""


UNTIL_BLOCKED = (
    ScriptedStep("load@1", "sh python.sh data.py", "done", "Recorded the size of the data set."),
    ScriptedStep(
        "split@1", "sh python.sh split.py", "done", "Split the rows.", "are also training rows"
    ),
    ScriptedStep(
        "split@2",
        "sed 's/-cut:/cut:/' split.py > mended && mv mended split.py && sh python.sh split.py",
        "done",
        "The test slice began at the wrong end. Mended.",
    ),
    ScriptedStep(
        "train@1",
        "sh python.sh train.py",
        "blocked",
        "The accuracy is far below the protected target of 0.99. May the target be 0.65?",
    ),
)

# The user's move. It changes a protected file, which they approve before they resume.
LOWER_TARGET = """echo '{"accuracy": 0.65}' > target.json"""
USERS_ANSWER = "I lowered the target to 0.65."

AFTER_RESUME = (
    ScriptedStep("train@2", "sh python.sh train.py", "done", "The model meets the lowered target."),
    ScriptedStep(
        "report@1",
        "{ echo 'Logistic regression, on the test rows:'; cat out/metrics.json; } > REPORT.md",
        "done",
        "Wrote the report.",
    ),
)
