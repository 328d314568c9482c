"""A reviewer's brief: the change, what is already decided, and the terms to judge it by."""

import re
from collections.abc import Sequence
from pathlib import Path

from task_shepherd.briefs.context import BriefContext
from task_shepherd.engine.state import State
from task_shepherd.kinds.review.briefs import house_rules, shared
from task_shepherd.kinds.review.change import (
    POLICY_FILES,
    ReviewedChange,
    by_file,
    change_of,
    cut,
    policy_at,
    project_of,
)
from task_shepherd.kinds.review.model import rulings
from task_shepherd.kinds.review.model.observed import observed
from task_shepherd.kinds.review.model.records import RUNNER, Entry, Round
from task_shepherd.kinds.review.model.review import Clarity
from task_shepherd.kinds.review.wording import say
from task_shepherd.plan import model
from task_shepherd.plan.model import RULES_FILE
from task_shepherd.system.git import refs
from task_shepherd.system.git.files import file_at
from task_shepherd.text import bullets, fence, first_of, joined

_LONGEST_SKILL = 32 * 1024
_LONGEST_DIFF = 40_000
_MOST_FILES = 100
# The branch's versions of these stay out of the brief, lest they be taken for the real ones.
_TERMS = (*POLICY_FILES, RULES_FILE)


def find(context: BriefContext) -> list[str]:
    segment, review = context.segment, shared.review_of(context)
    clarity = isinstance(review, Clarity)
    about: str = review.options.get("about", "")
    change = change_of(context.plan, context.state, segment.id)
    files = change.files() if change else []
    nit_cap = "" if clarity else say("find.nit-cap", count=rulings.TODAY.nits_kept)
    return [
        say(f"find.{context.state.kind_name(segment.id)}"),
        say("find.foreign") if review.report_only else "",
        say("find.instructions", instructions=segment.instructions) if segment.instructions else "",
        shared.task(context),
        say("find.about", about=fence("the description", about)) if about else "",
        *_change(context, change, files),
        *([] if clarity else _observed(context)),
        *_earlier(review.earlier()),
        _of_code_review(review) if isinstance(review, Clarity) and review.entries else "",
        say("lenses.clarity" if clarity else "lenses.review"),
        _skill(context, review.skill, change, files),
        _policy(change),
        *house_rules.for_reviewer(context, files),
        joined(" ", say("find.result"), nit_cap),
    ]


def _change(
    context: BriefContext, change: ReviewedChange | None, files: Sequence[str]
) -> list[str]:
    if change is None:
        return [say("find.no-git")]
    before = shared.review_of(context).rounds[-1:]
    fixes = [_last_fix(context, change, each) for each in before]
    if not files:
        return [*fixes, say("find.no-change")]
    whole = say("find.diff", diff=_shown(context, "change", change.patch() or "(empty)"))
    return [*fixes, _overview(change, files), whole]


def _observed(context: BriefContext) -> list[str]:
    plain = context.state.traits(context.segment.id).plain
    work = shared.review_of(context).writers(nearest=False) if plain else None
    proofs, counts, cautions = observed(context.state, work)
    checks = bullets([*proofs, *counts])
    return [
        say("find.checks", checks=fence("what the checks showed", checks)) if checks else "",
        say("find.cautions", cautions=fence("the cautions", bullets(cautions))) if cautions else "",
    ]


def _earlier(entries: Sequence[Entry]) -> list[str]:
    by_a_decider = [e for e in entries if e.decision and (e.accepted or e.decision.by != RUNNER)]
    groups = {
        "decided": [_decided(each) for each in by_a_decider if each.action != "accept"],
        "accepted": [each.finding.headline for each in by_a_decider if each.accepted],
        "known-nits": [e.finding.headline for e in entries if not e.blocking and not e.decision],
    }
    # A clarity review begins with the code review's, whose numbers it will use again.
    label = f"findings of {entries[0].segment}" if entries else ""
    return [
        say(f"find.{name}", findings=fence(label, bullets(lines)))
        for name, lines in groups.items()
        if lines
    ]


def _of_code_review(clarity: Clarity) -> str:
    """What the code review left unfixed. A finding's number now means one of this review's own."""
    lines = [each.headline for each in clarity.of_code_review() if not each.accepted]
    if not lines:
        return ""
    return say("find.known-elsewhere", findings=fence("earlier findings", bullets(lines)))


def _decided(entry: Entry) -> str:
    assert entry.decision
    action, by, reason, _ = entry.decision
    decision = f"Decision of the {by}: {action}. {reason}"
    return joined("\n", entry.finding.headline, entry.finding.body, decision)


def _skill(
    context: BriefContext, name: str, change: ReviewedChange | None, files: Sequence[str]
) -> str:
    if name in ("", model.BUILTIN, model.NONE):
        return ""
    from task_shepherd.config.skills import find_skill

    skill = find_skill(project_of(context.plan, context.state), name)
    if skill is None:
        return say("find.skill-gone", name=name)
    text = _before_change(context, skill.path, change, files) or skill.text()
    return say("find.skill", name=name, path=skill.path, text=cut(text, _LONGEST_SKILL).strip())


def _before_change(
    context: BriefContext, skill: Path, change: ReviewedChange | None, files: Sequence[str]
) -> str | None:
    """The skill as the base has it, if the branch changed it: no branch writes its own review."""
    project, skill = project_of(context.plan, context.state), skill.resolve()
    path = str(skill.relative_to(project)) if skill.is_relative_to(project) else ""
    return file_at(change.root, change.base, path) if change and path in files else None


def _policy(change: ReviewedChange | None) -> str:
    policy = policy_at(change.root, change.base) if change else None
    if policy is None:
        return ""
    return say("find.policy", path=policy.path, text=fence("the policy", policy.text))


def _overview(change: ReviewedChange, files: Sequence[str]) -> str:
    names = first_of([path if path.isprintable() else ascii(path) for path in files], _MOST_FILES)
    listing = "\n".join(["Commits:", change.subjects() or "none", "Files:", *names])
    text = say(
        "find.change",
        range=f"{change.start[:12]}..{change.head[:12]}",
        listing=fence("its commits and files", listing),
    )
    return f"{text}\n{say('find.uncommitted')}" if change.uncommitted else text


def _last_fix(context: BriefContext, change: ReviewedChange, before: Round) -> str:
    if before.commit and not refs.is_ancestor(change.root, change.start, before.commit):
        # A diff from that round's commit would show other people's work as the fix.
        return say("find.base-moved", round=before.number)
    patch = change.patch_since(before.commit) if before.commit else ""
    if not patch:
        unchanged = before.fixes and not before.fix_changed
        return say("find.empty-fix", round=before.number) if unchanged else ""
    shown = _shown(context, "fix", patch)
    span = f"{before.commit[:12]}..{change.head[:12]}"
    if (
        before.fixes
        and not context.state.traits(context.segment.id).plain
        and _added_since(context.state, before)
    ):
        return say("find.fix-and-new-work", round=before.number, range=span, diff=shown)
    name = "find.last-fix" if before.fixes else "find.new-work"
    return say(name, round=before.number, range=span, diff=shown)


def _added_since(state: State, before: Round) -> bool:
    """Whether the task's own segments have changed anything since that round's reviewer."""
    reviewed = max(each.closed_at for each in state.attempts if each.ticket.id == before.ticket)
    later = (each for each in state.attempts if each.closed_at > reviewed and each.changed)
    return any(state.traits(each.ticket.segment).authors for each in later)


def _shown(context: BriefContext, name: str, patch: str) -> str:
    path = context.attach(f".{name}.diff", fence("the diff", patch))
    if len(patch) > _LONGEST_DIFF:
        return say("find.long-diff", path=path)
    parts = [(part, _terms_in(part)) for part in by_file(patch)]
    shown = fence("the diff", "".join(part for part, terms in parts if not terms))
    left_out = ", ".join(terms for _, terms in parts if terms)
    return f"{shown}\n{say('find.own-terms', files=left_out, path=path)}" if left_out else shown


def _terms_in(part: str) -> str:
    header = part.partition("\n")[0]
    return next((each for each in _TERMS if re.search(rf" b/{re.escape(each)}$", header)), "")
