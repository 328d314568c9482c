"""The brief as the last message of a session that Gemini CLI imports.

In a prompt, it rewrites the text around every `@` and attaches files, and has no switch for that.
"""

import json
import os
import re
import shutil
from pathlib import Path
from uuid import uuid4

from task_shepherd.agents.output import Fields
from task_shepherd.agents.protocol import Job


def user_folder() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini")


def session_options(job: Job) -> list[str]:
    """The options that give it the brief, after the earlier conversation if one is resumed."""
    start = json.dumps({"sessionId": str(uuid4()), "projectHash": "imported"}).encode()
    earlier = _recording_of(job.session) if job.session else start
    if not earlier:
        # It then fails in its own way, which tells the driver that the session is lost.
        return ["--resume", str(uuid4())]
    parts = [{"text": text} for text in (job.brief, *_copies(job))]
    message = json.dumps({"id": str(uuid4()), "type": "user", "content": parts})
    session = job.scratch / "gemini-session.jsonl"
    session.write_bytes(b"%b\n%b\n" % (earlier.rstrip(), message.encode()))
    return ["--session-file", str(session), "--include-directories", str(_copy_folder(job))]


def _recording_of(session: str) -> bytes:
    files = user_folder().glob(f"tmp/*/chats/session-*-{session[:8]}.jsonl")
    # An imported session may have a second file, which holds nothing.
    for recording in sorted((file.read_bytes() for file in files), key=len, reverse=True):
        first_line = recording.partition(b"\n")[0].decode(errors="replace")
        if Fields.parse(first_line)["sessionId"].text == session:
            return recording
    return b""


def _copies(job: Job) -> list[str]:
    """Copy the plan's files that the brief names, as it reads no git-ignored file of a workdir."""
    if not (job.plan_dir and job.plan_dir.is_relative_to(job.workdir)):
        return []
    named = re.findall(rf"{re.escape(str(job.plan_dir))}/[^\s`]*[\w]", job.brief)
    lines = []
    for file in map(Path, dict.fromkeys(named)):
        if os.path.isfile(file) and file.resolve().is_relative_to(job.plan_dir):  # noqa: PTH113
            copy = _copy_folder(job) / file.resolve().relative_to(job.plan_dir)
            copy.parent.mkdir(parents=True, exist_ok=True)
            lines.append(f"If {file} is ignored, read its copy: {shutil.copyfile(file, copy)}")
    return ["\n".join(lines)] if lines else []


def _copy_folder(job: Job) -> Path:
    folder = job.scratch / "attached"
    folder.mkdir(exist_ok=True)
    return folder
