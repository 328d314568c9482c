"""Asks `agent-collab` whether another segment may start. Only a clear yes is a yes."""

import json
import os
import subprocess
from pathlib import Path

from task_shepherd.plan.model import Plan

_PROGRAM = "agent-collab"
_TIMEOUT = 30


def policy_refusal(plan: Plan, workdir: Path) -> str | None:
    """Why nothing may start now, or None. Relative references are read from `workdir`."""
    if not (plan.policy_ref and plan.checkpoint_ref):
        return None
    policy, checkpoint = map(os.path.expandvars, (plan.policy_ref, plan.checkpoint_ref))
    command = [_PROGRAM, "policy", "evaluate", "--policy", policy, "--checkpoint", checkpoint]
    try:
        answer = subprocess.run(
            [*command, "--json"],
            cwd=workdir,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT,
        )
    except subprocess.TimeoutExpired:
        return _refusal(f"{_PROGRAM} gave no answer in {_TIMEOUT} seconds.")
    except OSError as error:
        return _refusal(
            f"{_PROGRAM} cannot be run ({error.strerror}). Install agent-collab-harness, "
            "or take policy_ref and checkpoint_ref out of the plan."
        )
    objection = _objection(answer)
    if objection and "$" in policy + checkpoint:
        objection += f" A variable is not set in {policy if '$' in policy else checkpoint}."
    return _refusal(objection) if objection else None


def _objection(answer: subprocess.CompletedProcess[bytes]) -> str:
    try:
        verdict = json.loads(answer.stdout)
        decision = verdict["decision"]
    except (ValueError, TypeError, KeyError, RecursionError):
        said = (answer.stderr or answer.stdout).decode(errors="replace").strip()[-300:]
        return f"the answer of {_PROGRAM} is unreadable (exit {answer.returncode}). {said}".strip()
    allowed = verdict.get("spawn_allowed")
    if decision == "continue" and allowed is True and answer.returncode == 0:
        return ""
    reasons = json.dumps(verdict.get("reasons", []), ensure_ascii=False)[:1000]
    return (
        f"{_PROGRAM} answered decision: {decision}, spawn_allowed: {json.dumps(allowed)}, "
        f"reasons: {reasons} (exit {answer.returncode})."
    )


def _refusal(why: str) -> str:
    return f"The policy allows no start: {why}"
