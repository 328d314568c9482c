"""Finding segments that no attempt can pass, before any tokens are spent on them."""

import re
from collections.abc import Iterator

from task_shepherd.globs import matcher
from task_shepherd.plan.model import Check, Plan, Segment
from task_shepherd.plan.problems import Route, excerpt

_TEST_RUNNERS = re.compile(
    r"\b(pytest|unittest|jest|vitest|mocha|rspec|tox|node --test"
    r"|(?:npm|pnpm|yarn|bun|cargo|go|make|mix|dotnet)(?: run)? test)\b"
)
# `! pytest`, `pytest && exit 1`, or a test of a non-zero status.
_EXPECTS_FAILURE = re.compile(
    r"(?m)^\s*!\s(?!\s*(grep|rg|git|test|\[)\s)"
    r"|&&\s*(exit [1-9]|false)|-eq [1-9]\b|\btest \S+ -ne 0\s*$"
)


def obstacles(plan: Plan, segment: Segment) -> Iterator[tuple[Route, str]]:
    """Each reason why the segment cannot pass, with its place in the segment's entry."""
    name = f"segment {excerpt(segment.id)}"
    closed = [glob for glob in segment.write or () if _is_protected(plan, segment, glob)]
    for glob in closed:
        effect = "no attempt can pass" if len(closed) == len(segment.write or ()) else "it is moot"
        yield (
            ("write", list(segment.write or ()).index(glob)),
            f"{name} may write {excerpt(glob)}, but `protect` wins over that, so {effect}. "
            "If the file is new, list it in `allow_new`.",
        )
    if segment.kind == "implement" and segment.read_only:
        yield ("write",), f"{name} must commit a change and may write none: no attempt can pass."
    shared = () if segment.read_only else plan.checks_for(segment)
    for index, check in enumerate(segment.checks):
        if other := next((e for e in (*shared, *segment.checks) if _contradicts(check, e)), None):
            way = " Give it `plan_checks: false`." if other in shared else ""
            yield (
                ("checks", index),
                f"{name} wants this command to fail and {excerpt(other.run)} to pass, "
                f"so no attempt can pass.{way}",
            )
        if _failing_runner(check) and plan.proves(segment) and not check.this_step_only:
            yield (
                ("checks", index),
                f"{name} wants a test to fail, and `prove` wants that on the final tree too. "
                "Give the check `this_step_only: true`.",
            )


def _is_protected(plan: Plan, segment: Segment, glob: str) -> bool:
    """Whether `protect` covers all that a `write` glob matches, judged by odd examples of it."""
    if glob.startswith("!") or "[" in glob or not (plan.protect or segment.protect):
        return False
    protected = matcher([*plan.protect, *segment.protect])
    opened = matcher([*plan.allow_new, *segment.allow_new])
    stem = glob.strip("/") + ("/**" if glob.endswith("/") else "")
    examples = [
        stem.replace("**", folders).replace("*", "q7").replace("?", "q")
        for folders in ("q7", "q/7")
    ]
    excepted = any(each.startswith("!") for each in (*plan.protect, *segment.protect))
    wide = excepted and "*" in stem
    return not wide and all(protected(path) and not opened(path) for path in examples)


def _contradicts(check: Check, other: Check) -> bool:
    """Whether `check` wants a failure that `other` forbids."""
    if check.run.split() == ["!", *other.run.split()]:
        return True
    runner = _failing_runner(check)
    whole_suite = _TEST_RUNNERS.search(other.run) and not re.search(
        r"/|\.\w+\b| -[km] (?!pytest)", other.run
    )
    return bool(runner and whole_suite and runner in other.run and not _failing_runner(other))


def _failing_runner(check: Check) -> str:
    """The test runner that the check wants to fail, if any."""
    runner = _TEST_RUNNERS.search(check.run)
    return runner[0] if runner and _EXPECTS_FAILURE.search(check.run.strip()) else ""
