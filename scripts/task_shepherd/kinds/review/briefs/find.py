"""A reviewer's brief: the change, what is already decided, and the terms to judge it by."""

from collections.abc import Sequence
from pathlib import Path

from task_shepherd.briefs.context import BriefContext
from task_shepherd.kinds.review.briefs import diff, house_rules, shared
from task_shepherd.kinds.review.change import Change, change_of, project_of
from task_shepherd.kinds.review.model.records import RUNNER, Entry
from task_shepherd.kinds.review.policy import cut, policy_at
from task_shepherd.kinds.review.wording import say
from task_shepherd.plan import model
from task_shepherd.system.git.files import file_at
from task_shepherd.text import bullets, fence

_LONGEST_SKILL = 32 * 1024


def find(context: BriefContext) -> list[str]:
    segment, review = context.segment, shared.review_of(context)
    kind, about = context.state.kind_name(segment.id), segment.options.get("about")
    change = change_of(context.plan, context.state, segment.id)
    files = change.files() if change else []
    return [
        say(f"find.{kind}"),
        say("find.foreign") if segment.options.get("report_only") else "",
        say("find.instructions", instructions=segment.instructions) if segment.instructions else "",
        shared.task(context),
        say("find.about", about=fence("the description", about)) if about else "",
        *_change(context, change, files),
        *_earlier(review.earlier()),
        say("lenses.clarity" if kind == "clarity" else "lenses.review"),
        _skill(context, review.skill, change, files),
        _policy(change),
        *house_rules.for_reviewer(context, files),
        say("find.result") + ("" if kind == "clarity" else f" {say('find.nit-cap')}"),
    ]


def _change(context: BriefContext, change: Change | None, files: Sequence[str]) -> list[str]:
    if change is None:
        return [say("find.no-git")]
    before = shared.review_of(context).rounds[-1:]
    fixes = [diff.last_fix(context, change, each) for each in before]
    if not files:
        return [*fixes, say("find.no-change")]
    whole = diff.whole_diff(context, change)
    return [*fixes, diff.overview(change, files), whole]


def _earlier(entries: Sequence[Entry]) -> list[str]:
    by_a_decider = [e for e in entries if e.decision and (e.accepted or e.decision.by != RUNNER)]
    groups = {
        "decided": [_decided(each) for each in by_a_decider if each.action != "accept"],
        "accepted": [each.finding.headline for each in by_a_decider if each.accepted],
        "known-nits": [e.finding.headline for e in entries if not e.blocking and not e.decision],
    }
    return [
        say(f"find.{name}", findings=fence("earlier findings", bullets(lines)))
        for name, lines in groups.items()
        if lines
    ]


def _decided(entry: Entry) -> str:
    assert entry.decision
    action, by, reason, _ = entry.decision
    lines = [
        entry.finding.headline,
        entry.finding.body,
        f"Decision of the {by}: {action}. {reason}",
    ]
    return "\n".join(filter(None, lines))


def _skill(context: BriefContext, name: str, change: Change | None, files: Sequence[str]) -> str:
    if name in ("", model.BUILTIN, model.NONE):
        return ""
    from task_shepherd.config.skills import find_skill

    skill = find_skill(project_of(context.plan, context.state), name)
    if skill is None:
        return say("find.skill-gone", name=name)
    text = _before_change(context, skill.path, change, files) or skill.text()
    return say("find.skill", name=name, path=skill.path, text=cut(text, _LONGEST_SKILL).strip())


def _before_change(
    context: BriefContext, skill: Path, change: Change | None, files: Sequence[str]
) -> str | None:
    """The branch may be the one that is checked out, and must not write its own review skill."""
    project, skill = project_of(context.plan, context.state), skill.resolve()
    path = str(skill.relative_to(project)) if skill.is_relative_to(project) else ""
    return file_at(change.root, change.base, path) if change and path in files else None


def _policy(change: Change | None) -> str:
    policy = policy_at(change.root, change.base) if change else None
    if policy is None:
        return ""
    return say("find.policy", path=policy.path, text=fence("the policy", policy.text))
