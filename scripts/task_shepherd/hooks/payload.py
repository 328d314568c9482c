"""What a host tells a hook, and what a hook may answer."""

import json
import os
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple, TypedDict, TypeVar

_TRANSCRIPT_TAIL = 2**20
_QUEUE_ENTRY = b'"type":"queue-operation"'
_FILE_KEYS = ("file_path", "notebook_path", "path")
_Value = TypeVar("_Value")


class EventOutput(TypedDict, total=False):
    hookEventName: Literal["PreToolUse", "SessionStart"]
    permissionDecision: Literal["ask", "deny"]
    permissionDecisionReason: str
    additionalContext: str


class HookAnswer(TypedDict, total=False):
    hookSpecificOutput: EventOutput
    decision: Literal["block"]
    reason: str
    systemMessage: str


class BackgroundTask(NamedTuple):
    """Work in the background, whose end wakes the conversation."""

    # monitor, shell or subagent
    type: str
    command: str


class Payload(NamedTuple):
    session: str
    cwd: Path
    transcript: Path
    # Of the tool call.
    tool: str
    command: str
    file: str
    running: list[BackgroundTask]

    @property
    def folders(self) -> list[Path]:
        """Where the conversation is, and where it began."""
        folders = [self.cwd, Path(os.environ.get("CLAUDE_PROJECT_DIR") or ".").absolute()]
        return [folder for folder in dict.fromkeys(folders) if folder.is_dir()]

    def queued_since(self, moment: float) -> bool:
        """Whether a message from after that moment is about to start the next turn.

        A handoff that fires during the last reply is no longer running, and only the transcript
        tells of it. Should its format change, the answer is no, and the plan goes on in this turn.
        """
        with suppress(OSError, ValueError, IndexError), self.transcript.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _TRANSCRIPT_TAIL))
            last = json.loads([line for line in file if _QUEUE_ENTRY in line][-1])
            at = datetime.fromisoformat(_get(last, "timestamp", str)).timestamp()
            return _get(last, "operation", str) == "enqueue" and at >= moment
        return False


def read_payload(data: bytes) -> Payload:
    """Whatever is missing or of another type is empty, so that it involves no plan."""
    try:
        fields = json.loads(data)
    except (ValueError, RecursionError):
        fields = {}
    # Cursor gives the command beside the other fields.
    call = _get(fields, "tool_input", dict) or fields
    return Payload(
        session=_get(fields, "session_id", str),
        cwd=Path(_get(fields, "cwd", str)).absolute(),
        transcript=Path(_get(fields, "transcript_path", str)),
        tool=_get(fields, "tool_name", str),
        command=_get(call, "command", str),
        file=next(filter(None, (_get(call, key, str) for key in _FILE_KEYS)), ""),
        running=[
            BackgroundTask(_get(task, "type", str), _get(task, "command", str))
            for task in _get(fields, "background_tasks", list)
            if _get(task, "status", str) in ("running", "pending", "")
        ],
    )


def _get(fields: object, key: str, kind: type[_Value]) -> _Value:
    value = fields.get(key) if isinstance(fields, dict) else None
    return value if isinstance(value, kind) else kind()
