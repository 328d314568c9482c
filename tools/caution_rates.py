"""Replay a repository's last commits as if each were a step, and print the share with each caution.

Merge commits are left out. The repository is only read.
"""

import subprocess
from collections import Counter
from pathlib import Path
from typing import get_args

import click

from task_shepherd.engine.events import CautionKind
from task_shepherd.runner.cautions.diff import cautions_in
from task_shepherd.runner.checkpoints.model import Change
from task_shepherd.system.git.checkouts import checkout_around
from task_shepherd.system.git.trees import Trees


@click.command(help=__doc__)
@click.argument("repository", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--commits", default=200, type=click.IntRange(1), help="How many to replay.")
@click.option("--skip", default=0, type=click.IntRange(0), help="Leave out the newest ones.")
@click.option("--show", is_flag=True, help="Print every caution too.")
def main(repository: Path, commits: int, skip: int, show: bool) -> None:
    checkout = checkout_around(repository.resolve())
    if checkout is None:
        raise click.UsageError(f"{repository} is not a git checkout.")
    log = ["log", "--no-merges", "--min-parents=1", f"-{commits}", f"--skip={skip}", "--format=%H"]
    found = subprocess.run(["git", "-C", repository, *log], capture_output=True, text=True).stdout
    if not (hashes := found.split()):
        raise click.UsageError(f"{repository} has no commit to replay.")
    trees = Trees(checkout, checkout.git_dir / "no-spare-objects")
    drawn: Counter[str] = Counter()
    for commit in hashes:
        pairs = trees.differences(f"{commit}^", commit)
        changes = {path: Change(*pair) for path, pair in pairs.items()}
        cautions = cautions_in(changes, trees, checkout.root)
        drawn.update({each["kind"] for each in cautions} | ({"any"} if cautions else set()))
        for each in cautions if show else ():
            click.echo(f"{commit[:8]} {each['kind']:14} {each['text']}")
    click.echo(f"{len(hashes)} commits, from {hashes[0][:8]} back")
    for kind in filter(drawn.get, (*get_args(CautionKind), "any")):
        click.echo(f"{kind:14} {drawn[kind]:4} {drawn[kind] / len(hashes):6.1%}")


if __name__ == "__main__":
    main()
