"""What the runner does for a review: reading its set-up and its fixes, and undoing stray edits."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from task_shepherd.config.settings import Config, ensure_config, read_config, set_keys
from task_shepherd.config.skills import find_skill, is_available, review_skills
from task_shepherd.kinds.review.change import project_of
from task_shepherd.kinds.review.model import rulings, skills
from task_shepherd.kinds.review.model.base import PUT_BACK, PutBackArgs, SavedChanges
from task_shepherd.kinds.review.model.learn import CHANGE_RULES
from task_shepherd.kinds.review.model.records import Seen
from task_shepherd.kinds.review.model.review import READ_FIX, UNAPPROVED, FixRange, Review
from task_shepherd.kinds.review.rule_changes import change_rules
from task_shepherd.kinds.review.sensitive import sensitive
from task_shepherd.plan import model
from task_shepherd.runner import workdirs
from task_shepherd.runner.actions import ActionContext, performs
from task_shepherd.system.git.base import trunk_commit
from task_shepherd.system.git.index import commit_aside, reset_branch


def review_setup(context: ActionContext, args: skills.SetupArgs) -> skills.ReviewSetup:
    """Read the configuration and look up the skills. Empty where nothing has changed."""
    project, wanted = project_of(context.plan, context.state), args["wanted"]
    if any(not each["asked"] and "" not in each["fallback"] for each in wanted.values()):
        # In a sandbox that forbids it, the question can still be answered for this plan.
        with suppress(OSError):
            ensure_config(project)
    # Where the file cannot be written, resuming goes on with the answer for this plan alone.
    if (keep := args.get("keep")) and not context.resumed:
        set_keys(project, {key: name for key, name in keep.items() if is_available(project, name)})
    config = read_config(project)
    chosen = {segment: _choice(project, config, each) for segment, each in wanted.items()}
    found = skills.ReviewSetup(
        skills=chosen, house_rules=config.house_rules, escalate=config.escalate
    )
    earlier = skills.setup(context.state)
    if not earlier or earlier.get("one_question"):
        found["one_question"] = True
    if args["lone"]:
        found["trunk"] = skills.setup(context.state).get("trunk") or trunk_commit(project)
    if not all(each["installed"] for each in chosen.values()):
        found["candidates"] = review_skills(project)
    return {} if found == skills.setup(context.state) else found


def _choice(project: Path, config: Config, wanted: skills.WantedSkill) -> skills.FoundSkill:
    name = wanted["asked"] or str(config.by_key()[wanted["key"]])
    name = model.BUILTIN if name in wanted["fallback"] else name and model.skill_name(name)
    own = name in (model.BUILTIN, model.NONE)
    skill = find_skill(project, name) if name and not own else None
    path = str(skill.path) if skill else ""
    return {"asked": wanted["asked"], "name": name, "installed": own or bool(skill), "path": path}


def read_fix(context: ActionContext, args: FixRange) -> Mapping[str, Sequence[str] | Seen]:
    """Search a fix's diff for changes that an unsupervised run must bring to the user."""
    # As they were before the fix, which therefore cannot edit them in its favour.
    globs: Mapping[str, Sequence[str]] = skills.setup(context.state).get("escalate", {})
    root = project_of(context.plan, context.state)
    seen = sensitive(root, args["before"], args["after"], globs)
    review = context.state.kind(context.segment.id)
    assert isinstance(review, Review)
    return {**seen, UNAPPROVED: review.rule_fix(rulings.TODAY, seen)}


def put_back(context: ActionContext, args: PutBackArgs) -> SavedChanges:
    """Undo what a reviewer changed in the plan's worktree, after saving it under a ref."""
    plan, state, progress = context.plan, context.state, context.state.progress[context.segment.id]
    attempt = next(each for each in progress.attempts if each.ticket.id == args["ticket"])
    baseline = progress.step(attempt.ticket.step.id).baseline
    checkpoints = workdirs.checkpoints_in(plan, state, workdirs.usable_workdir(plan, state))
    now = checkpoints.take()
    # Whoever has worked in the tree since the refusal must not lose that work.
    as_refused = now.head == attempt.commit and checkpoints.is_content(now, attempt.content)
    if baseline is None or state.worktree is None or not as_refused:
        return {}
    start = checkpoints.recall(baseline.tree)
    saved = commit_aside(
        checkpoints.root, list(attempt.changed), f"What {attempt.ticket.id} changed"
    )
    ref = checkpoints.keep_tree(saved, "set-aside")
    reset_branch(checkpoints.root, state.worktree.branch, start.head)
    checkpoints.put(checkpoints.digests(start, attempt.changed))
    return {"saved": ref}


ACTIONS = dict(
    [
        performs(skills.LOOK_UP, review_setup),
        performs(READ_FIX, read_fix),
        performs(PUT_BACK, put_back),
        performs(CHANGE_RULES, change_rules),
    ]
)
