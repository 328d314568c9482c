"""A plan's meaning, built from its document: `shepherd.yaml` as normalised JSON data.

The journal stores the document, so this module is on every command's path. It is pure, and
uses named tuples because they are the cheapest frozen values to define and to build.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Final, Literal, NamedTuple, TypedDict

from task_shepherd.errors import BadInput

PLAN_FILE = "shepherd.yaml"
RULES_FILE = ".shepherd/rules.md"
Role = Literal["primary-agent", "delegated-executor", "reviewer", "synthesizer"]
PRIMARY: Final = "primary-agent"
EXECUTOR: Final = "delegated-executor"
REVIEWER: Final = "reviewer"
SYNTHESIZER: Final = "synthesizer"
BUILTIN = "builtin"
NONE = "none"
MOST_SEGMENTS = 10_000

Document = dict[str, Any]


class Check(NamedTuple):
    run: str
    timeout: float = 600
    cache: bool = True
    reruns: int = 0
    # It passes if only tests that failed at the start still fail.
    known_failures: bool = False
    # A JUnit report that it writes, by its path from the workdir.
    junit: str = ""
    # True only at its own step, as a test that must fail is.
    this_step_only: bool = False
    # Checks with the same name here take turns, across plans.
    lock: str = ""


class OnError(NamedTuple):
    retries: int = 2
    then: Literal["block", "continue"] = "block"
    hint: str = ""


class Budget(NamedTuple):
    """Cost is in US dollars and times are in seconds. None is no limit."""

    cost: float | None = None
    tokens: int | None = None
    time: float | None = None
    steps: int | None = None
    step_time: float | None = None


class WorktreeSetup(NamedTuple):
    base: str = ""
    copy: Sequence[str] = ()
    setup: Sequence[str] = ()
    # Empty: `shepherd/` and the plan's name.
    branch: str = ""
    # The plan that this one is stacked on, in place of a `base`.
    after: str = ""


class Source(TypedDict, total=False):
    """Where a `foreach` segment's items come from. It has one of these."""

    files: Sequence[str]
    items: Sequence[str]
    run: str


class Segment(NamedTuple):
    id: str
    needs: Sequence[str] = ()
    # False where `needs` is only the default, the segment before: its failure then blocks nothing.
    names_needs: bool = False
    kind: str = "work"
    role: Role = PRIMARY
    title: str = ""
    instructions: str = ""
    references: Sequence[str] = ()
    checks: Sequence[Check] = ()
    criteria: Sequence[str] = ()
    read: Sequence[str] = ()
    write: Sequence[str] | None = None
    protect: Sequence[str] = ()
    allow_new: Sequence[str] = ()
    # False: the plan's checks are not run for it.
    plan_checks: bool = True
    # None: as the plan says.
    prove: bool | None = None
    commit_message: str = ""
    external: Sequence[str] = ()
    on_error: OnError = OnError()
    gate: str = ""
    agent: str = ""
    model: str = ""
    max_rounds: int | None = None
    # Finished before the plan began, as an imported task may be.
    imported_done: bool = False
    # Settings of the segment's kind, which has a TypedDict for them.
    options: Mapping[str, object] = {}
    foreach: Source = Source()
    # How many items make a step, and whether those whose checks already pass are left out.
    batch: int = 1
    skip_passing: bool = False
    # Of a segment that `foreach` made: the id of that one, and the items.
    item_of: str = ""
    items: Sequence[str] = ()

    @property
    def read_only(self) -> bool:
        if self.write is None:
            return self.kind == "work" and self.role == REVIEWER
        return not self.write


class Plan(NamedTuple):
    segments: Mapping[str, Segment]
    goal: str = ""
    context: str = ""
    workdir: str = ""
    protect: Sequence[str] = ()
    allow_new: Sequence[str] = ()
    checks: Sequence[Check] = ()
    # The checks also run before each step, and again on the final tree.
    prove: bool = False
    mode: Literal["supervised", "unsupervised"] = "supervised"
    preapprove: Sequence[str] = ()
    worktree: WorktreeSetup | None = None
    budget: Budget = Budget()
    notify: str = ""
    policy_ref: str = ""
    checkpoint_ref: str = ""
    # By role; the key "default" serves the roles that are not named.
    agent: Mapping[str, str] = {}
    model: Mapping[str, str] = {}
    # AGENT, AGENT:MODEL or MODEL, in the order in which they stand in for one that is limited.
    fallback: Sequence[str] = ()
    # Archived as soon as it is complete.
    auto_archive: bool = False
    sandbox: bool = False

    @property
    def unsupervised(self) -> bool:
        return self.mode == "unsupervised"

    def checks_for(self, segment: Segment) -> Sequence[Check]:
        """The plan's own checks, unless the segment opts out of them."""
        return self.checks if segment.plan_checks else ()

    def proves(self, segment: Segment) -> bool:
        return self.prove if segment.prove is None else segment.prove


class LoadedPlan(NamedTuple):
    document: Document
    # The text of `shepherd.yaml` and of each instructions file, by path from the plan directory.
    files: dict[str, str]


def plan_from(document: Document) -> Plan:
    segments: dict[str, Segment] = {}
    before: tuple[str, ...] = ()
    for entry in document["segments"]:
        segments[entry["id"]] = _segment_from(entry, before)
        before = (entry["id"],)
    fields = {**document, "segments": segments, "checks": _checks_from(document)}
    if "worktree" in document:
        fields["worktree"] = WorktreeSetup(**document["worktree"])
    if "budget" in document:
        fields["budget"] = Budget(**document["budget"])
    return Plan(**fields)


def _segment_from(entry: Document, before: tuple[str, ...]) -> Segment:
    fields = {"needs": before, "names_needs": "needs" in entry, **entry}
    if "checks" in entry:
        fields["checks"] = _checks_from(entry)
    if "on_error" in entry:
        fields["on_error"] = OnError(**entry["on_error"])
    return Segment(**fields)


def _checks_from(entry: Document) -> tuple[Check, ...]:
    return tuple(Check(**check) for check in entry.get("checks", ()))


def is_url(reference: str) -> bool:
    """Whether one of a segment's `references` is a URL, and so no path from the plan directory."""
    scheme, separator, _ = reference.partition("://")
    return bool(separator) and scheme.isalnum()


def skill_name(text: str) -> str:
    """A name as people type it: perhaps quoted, or with the `/` or `$` that invokes the skill."""
    name = text.strip().strip("`'\"").lstrip("/$")
    if len(name.split()) != 1 or not name.isprintable():
        raise BadInput(f"Give one skill's name, `{BUILTIN}` or `{NONE}`, and nothing else.")
    return {"built-in": BUILTIN, BUILTIN: BUILTIN, NONE: NONE}.get(name.lower(), name)
