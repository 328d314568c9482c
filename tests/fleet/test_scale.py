"""What one task asks of the forge. docs/fleet.md works out its limits from these counts."""

import pytest

pytestmark = pytest.mark.external

REVIEWS = ("--code-review", "builtin", "--clarity-review", "builtin")
# Of a task's two jobs, and of a listing that reads its issue and its pull request.
REQUESTS = {"github": (21, 2), "gitlab": (25, 7)}


def test_a_reviewed_task_stays_within_the_figures_of_the_manual(fleet, fake):
    def requests(action):
        before = fake.requests
        action()
        return fake.requests - before

    fleet.laptop.run("new", "demo", "--task", "Add an app.", "--check", "true", *REVIEWS)
    fleet.laptop.run("push", "demo")
    jobs = requests(lambda: fleet.job("demo"))
    fleet.issue_of("demo").say("member", f"/shepherd approve {fleet.request('demo')}")
    jobs += requests(lambda: fleet.job("demo"))
    listing = requests(fleet.list)
    assert fleet.standing("demo")["state"] == "passed"

    posts = [each for each in fake.kinds if each != "push"]
    pushes = sum(each.subject == "refs/shepherd/plans/demo" for each in fake.writes)
    print(f"{fake.name}: {jobs} requests, {listing} to list, {len(posts)} posts, {pushes} pushes")
    most_in_jobs, most_in_listing = REQUESTS[fake.name]
    # A job that sees a request before `run` has ended reads the threads once more.
    assert jobs <= most_in_jobs + 4 and listing <= most_in_listing
    assert posts == ["issue", "comment", "comment", "open", "comment"]
    # The user's, two for each job, and at most one for each step and each segment.
    ends = [*fleet.events("demo", "ticket_closed"), *fleet.events("demo", "segment_ended")]
    assert pushes <= 1 + 2 * 2 + len(ends)
