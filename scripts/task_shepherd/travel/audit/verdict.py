"""The audit of one branch or commit."""

import shlex
import time
from pathlib import Path
from typing import TypedDict

from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput
from task_shepherd.runner import journal_format
from task_shepherd.system.git import diffs, exchange, refs, remotes
from task_shepherd.system.git.checkouts import Checkout, checkout_around
from task_shepherd.system.git.errors import RemoteUnreachable
from task_shepherd.text import one_line
from task_shepherd.travel import journals
from task_shepherd.travel.audit import find
from task_shepherd.travel.audit.evidence import Evidence, Item, required_checks
from task_shepherd.travel.audit.rerun import rerun
from task_shepherd.travel.pull import folder_files
from task_shepherd.travel.remote import Remote

_MOST_COMMITS = 20


class Later(TypedDict):
    """How the audited tree differs from one that evidence is for."""

    since: str
    commits: list[str]
    files: list[str]


class Audit(TypedDict):
    ref: str
    commit: str
    tree: str
    # Absent where no plan was found.
    plan: str | None
    source: str | None
    passed: bool
    rerun: bool
    # The remote's record of the plan lacks what has happened since. A remark says what to run.
    behind: bool
    evidence: list[Item]
    later: list[Later]
    # What fails it, besides evidence that does not hold.
    problems: list[str]
    remarks: list[str]


def audit(ref: str, remote_name: str = "", *, run_again: bool = False) -> Audit:
    """In the clone around the current folder. Only `run_again` runs any of the plan's commands."""
    if not (checkout := checkout_around(Path.cwd())):
        raise BadInput(f"{Path.cwd()} is in no git repository, so it has no branch to audit.")
    has_remote = remote_name or remotes.names(checkout.root)
    remote = Remote(checkout, remote_name) if has_remote else None
    remarks: list[str] = []
    candidates = list(find.local_plans(remarks))
    unreachable = None
    try:
        candidates += find.pushed_plans(remote, remarks) if remote else ()
    except RemoteUnreachable as error:
        unreachable = error
        remarks.append(f"Only this clone's plans were looked at: {one_line(str(error))}")
    commit = find.commit_of(checkout, remote, ref)
    tree = exchange.trees_of(checkout.root, [commit])[commit]
    found = Audit(
        ref=ref, commit=commit, tree=tree, plan=None, source=None, passed=False, rerun=False,
        behind=False, evidence=[], later=[], problems=[], remarks=remarks,
    )  # fmt: skip
    fitting = [(each, each.journal()) for each in find.behind(checkout, ref, commit, candidates)]
    if fitting:
        chosen, journal = max(fitting, key=lambda each: _last_moment(each[1]))
        _judge(found, checkout, chosen, journal, run_again)
        if remote and not unreachable:
            remarks += _other_tip(remote, ref, commit)
        remarks += _review_again(found, chosen)
        if lag := _lag(found, checkout, chosen, candidates):
            found["behind"] = True
            remarks.append(lag)
    elif unreachable:
        raise unreachable
    else:
        found["problems"].append("No plan is behind it. Its author sends one with `shepherd push`.")
    found["passed"] = not found["problems"] and all(each["holds"] for each in found["evidence"])
    return found


def _other_tip(remote: Remote, ref: str, commit: str) -> list[str]:
    """A clone's copy of a branch may be out of date, so the remote is asked."""
    branch = refs.branch_named(remote.root, ref).removeprefix(f"{remote.name}/")
    tip = branch and remotes.fetch_branch(remote.root, remote.name, branch)
    if not tip or refs.is_ancestor(remote.root, tip, commit):
        return []
    return [
        f"This clone's {ref} lacks commits that {branch} has on {remote.name}. "
        f"To audit that one: shepherd audit {tip[:12]}"
    ]


def _review_again(found: Audit, chosen: find.Candidate) -> list[str]:
    """Where the plan itself has changed the tree since its reviews, as by a rebase."""
    failing = [each for each in found["evidence"] if not each["holds"]]
    if found["problems"] or not failing or any(each["kind"] != "review" for each in failing):
        return []
    reopen = shlex.join(["shepherd", "reopen", chosen.name, failing[0]["name"]])
    return [f"To have this tree reviewed, whoever has the plan runs: {reopen}"]


def _lag(
    found: Audit, checkout: Checkout, chosen: find.Candidate, candidates: list[find.Candidate]
) -> str:
    """How the remote's record is behind this clone's or the branch, and what mends that."""
    there = next((e for e in candidates if e.pushed and e.name == chosen.name), None)
    if not (there and there.pushed):
        return ""
    manifest, ours, theirs = there.pushed.manifest, chosen.journal(), there.journal()
    push = shlex.join(["shepherd", "push", chosen.name])
    if ours != theirs and ours.startswith(theirs):
        return (
            "The record on the remote is behind this clone's, and a colleague's audit reads that "
            f"one. Send it with: {push}"
        )
    if ours != theirs or (not found["problems"] and all(e["holds"] for e in found["evidence"])):
        return ""
    when = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(manifest["at"]))
    pushed = f"{one_line(manifest['by'])} pushed it at {when}"
    claim = manifest["claim"]
    who = f" ({one_line(claim['by'])} claimed it last)" if claim else ""
    advice = f"If the plan has gone on in some clone{who}, run there: {push}"
    end = exchange.trees_of(checkout.root, [there.end]).get(there.end)
    has_seen = refs.is_ancestor(checkout.root, found["commit"], there.pushed.commit)
    if end != found["tree"] and not has_seen:
        return f"The record is behind the branch: {pushed}, without this commit. {advice}"
    if manifest["standing"]["work"] or manifest["standing"]["requests"]:
        return f"The record may be behind: {pushed}, while it was under way. {advice}"
    return ""


def _last_moment(journal: bytes) -> float:
    sound = journal[: journal_format.sound_end(journal).size]
    return journal_format.decode(sound.splitlines(keepends=True)[-1])[0]["at"] if sound else 0


def _judge(
    found: Audit, checkout: Checkout, chosen: find.Candidate, journal: bytes, run_again: bool
) -> None:
    root, commit, tree = checkout.root, found["commit"], found["tree"]
    state = journals.replay(journal, chosen.source)
    found["plan"], found["source"] = chosen.name, chosen.source
    evidence, checks = Evidence(root, journal, state, tree), required_checks(state)
    recorded, others = [evidence.check(each) for each in checks], evidence.items()
    end = _end(state)
    if exchange.trees_of(root, [end]).get(end) != tree:
        found["problems"].append(f"The plan's work ends at {end[:12]}, which is another tree.")
    if not checks:
        found["problems"].append("The plan has no check, so its work is only self-reported.")
    if run_again and checks:
        workdir = (chosen.folder / state.plan.workdir).resolve() if state.plan.workdir else root
        files = folder_files(state, chosen.files())
        recorded, found["rerun"] = rerun(checkout, workdir, state, files, commit, checks), True
    found["evidence"] = [*recorded, *others]
    stale = [each["commit"] or "" for each in found["evidence"] if not each["holds"]]
    for since, its_tree in exchange.trees_of(root, dict.fromkeys([end, *stale])).items():
        if its_tree != tree:
            is_commit = since != its_tree
            log = refs.subjects(root, since, commit, _MOST_COMMITS) if is_commit else ""
            changed = diffs.changed_between(root, since, commit)
            found["later"].append(Later(since=since, commits=log.splitlines(), files=changed))


def _end(state: State) -> str:
    """The last commit that the runner saw, or the last tree where the plan works in place."""
    worktree = state.worktree
    return (worktree.head or worktree.base) if worktree else state.last_content
