"""Making the list of a `foreach` segment's items."""

import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryFile

from task_shepherd.errors import ShepherdError
from task_shepherd.globs import matcher
from task_shepherd.kinds.graph.model.foreach import ListArgs, Listed
from task_shepherd.plan import foreach
from task_shepherd.plan.find import PLANS
from task_shepherd.plan.model import Check, Document, Source, plan_from
from task_shepherd.runner import workdirs
from task_shepherd.runner.actions import ActionContext
from task_shepherd.runner.proof.before import run_and_put_back
from task_shepherd.runner.sandbox import confined
from task_shepherd.system.git.config import checkout_tracking
from task_shepherd.system.git.files import unignored_files
from task_shepherd.system.ignores import is_disposable
from task_shepherd.system.processes import ProcessGroup, shell
from task_shepherd.text import joined, plain

_MOST_BYTES = 5 * 2**20
_TIMEOUT = Check("").timeout


def list_items(context: ActionContext, args: ListArgs) -> Listed:
    """List the items and give them ids. Those that an earlier list saw done are kept."""
    state, segment = context.state, context.segment
    entry = next(each for each in state.document["segments"] if each["id"] == segment.id)
    earlier = state.lists[segment.id].batches if segment.id in state.lists else {}
    kept = {each: batch for each, batch in earlier.items() if state.progress[each].state == "done"}
    done = {item for batch in kept.values() for item in batch}
    items = [each for each in dict.fromkeys(_items(context, args["source"])) if each not in done]
    taken = {*state.plan.segments, *kept}
    foreach.check_room(segment, len(items), len(taken))
    foreach.check_items(entry, items)
    passing = _passing(context, entry, items) if args["skip_passing"] else {}
    left = [each for each in items if each not in passing]
    added = foreach.batches(segment, left, {*taken, *state.split_batches})
    return {"batches": {**kept, **added}, "passing": list(passing)}


def _items(context: ActionContext, source: Source) -> Sequence[str]:
    if "files" in source:
        return _files(context, source["files"])
    return _printed(context, source["run"]) if "run" in source else source.get("items", ())


def _files(context: ActionContext, globs: Sequence[str]) -> list[str]:
    """The files that match, but for those that git ignores and those of plans."""
    workdir, plan = context.workdir(), context.plan
    paths = unignored_files(workdir) if checkout_tracking(workdir) else _walk(workdir)
    own = os.path.relpath(plan.path, plan.workdir(context.state.plan.workdir))
    hidden = (
        (f"{PLANS}/", f"{own}/")
        if own != "."
        else (".run/", plan.journal.name, *context.state.files)
    )
    found = (each for each in filter(matcher(globs), paths) if not each.startswith(hidden))
    return sorted(each for each in found if (workdir / each).is_file())


def _walk(workdir: Path) -> Iterator[str]:
    for folder, inner, names in os.walk(workdir):
        inner[:] = [each for each in inner if each != ".git" and not is_disposable(f"{each}/")]
        yield from (str(Path(folder, name).relative_to(workdir)) for name in names)


def _printed(context: ActionContext, command: str) -> list[str]:
    """The lines that the command prints. A silent exit 1 is how `grep` says that it found none."""
    workdir, deadline = context.workdir(), time.monotonic() + _TIMEOUT
    env = workdirs.environment_in(context.plan, workdir)
    with TemporaryFile() as out, TemporaryFile() as errors:
        with (
            confined(context.plan, context.state, workdir, shell(command), env) as (argv, inside),
            ProcessGroup(argv, workdir, inside, stdout=out, stderr=errors) as group,
        ):
            while True:
                code = group.wait(0.05)
                if max(os.fstat(each.fileno()).st_size for each in (out, errors)) > _MOST_BYTES:
                    raise ShepherdError(f"This printed over 5 MB. Narrow the list: {command}")
                if code is not None:
                    break
                if time.monotonic() > deadline:
                    raise ShepherdError(f"This gave no list in {_TIMEOUT:.0f} s: {command}")
        out.seek(0)
        errors.seek(0)
        printed, said = os.fsdecode(out.read()), plain(errors.read().decode(errors="replace"))
    if code and (code != 1 or printed or said):
        failure = f"The command that lists the items failed with exit {code}: {command}"
        raise ShepherdError(joined("\n", failure, said.strip()[-2000:]))
    return [line.removesuffix("\r") for line in printed.split("\n") if line.strip()]


def _passing(context: ActionContext, entry: Document, items: Sequence[str]) -> dict[str, None]:
    """The items for which all of the segment's own checks pass as things stand."""
    template = foreach.Template(entry)
    each_alone = plan_from({"segments": [template.entry(item, [item]) for item in items]}).segments
    checks = list(dict.fromkeys(check for each in each_alone.values() for check in each.checks))
    label = f"before {context.segment.id}"
    records = run_and_put_back(context, context.workdir(), checks, label).records
    passed = {each.run for each in records if each.passed and not each.known_failures}
    return {
        item: None for item in items if all(each.run in passed for each in each_alone[item].checks)
    }
