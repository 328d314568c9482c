"""The runner's cost for each item of a `foreach`, at 2,000 items against 200. The limit is 2x.

Each plan is driven to its end by an agent that does nothing, and each item has a check.
Also timed: the refusal of a list that is past the limit on segments, against `status`.
"""

import tempfile
from pathlib import Path

from common import BIN, commit_all, compared, timed

SIZES = (200, 2000)
TOO_MANY = 100_000
AGENT = """echo '{"status": "done"}'"""
PLAN = """\
segments:
  - id: move
    foreach: {run: "seq -f 'm%%.0f.py' %d"}
    instructions: Move {item} to the new interface.
    checks: ["test -n {item}"]
    write: ["/{item}"]
"""


def project_with(folder, items):
    plan = Path(folder, "shepherds", "many")
    plan.mkdir(parents=True)
    (plan / "shepherd.yaml").write_text(PLAN % items)
    commit_all(folder)
    return folder


def cost_per_item(items):
    with tempfile.TemporaryDirectory() as folder:
        run = BIN / "shepherd", "run", "many", "--agent-cmd", AGENT
        cost = timed(project_with(folder, items), *run)
        return cost._replace(seconds=cost.seconds / items, cpu=cost.cpu / items)


def refusal():
    with tempfile.TemporaryDirectory() as folder:
        project = project_with(folder, TOO_MANY)
        status = timed(project, BIN / "shepherd", "status", "many")
        refused = timed(project, BIN / "shepherd", "next", "many")
        assert "limit is 10,000" in Path(folder, "shepherds/many/journal.jsonl").read_text()
        return compared([refused], [status])


def main():
    print(f"Refusing {TOO_MANY:,} items: {refusal()}", flush=True)
    small, large = map(cost_per_item, SIZES)
    print(f"Each item: {compared([large], [small])}")


if __name__ == "__main__":
    main()
