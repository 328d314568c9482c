"""A state machine that plays agent and user at random, and holds the runner to its six promises."""

import shutil
import tempfile
from contextlib import suppress

import hypothesis.strategies as st
import pytest
from hypothesis import settings
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from harness import Project
from task_shepherd.briefs.brief import render
from task_shepherd.briefs.context import BriefContext
from task_shepherd.errors import NotNow, ShepherdError
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner import steering
from task_shepherd.runner.advance import take_step
from task_shepherd.runner.answers import answer
from task_shepherd.runner.finish import AgentReport, finish
from task_shepherd.runner.status import read_status
from task_shepherd.runner.store import Store
from task_shepherd.runner.user import Speaker

pytestmark = pytest.mark.long

USER = Speaker("words", "terminal")
SEGMENTS = st.fixed_dictionaries(
    {
        "on_error": st.fixed_dictionaries(
            {"retries": st.integers(0, 2), "then": st.sampled_from(["block", "continue"])}
        )
    },
    optional={"gate": st.just("May I?"), "checks": st.just("test -e ok"), "write": st.just(["ok"])},
)


class Promises(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.project = Project(tempfile.mkdtemp())
        self.history = b""
        self.approved, self.failures, self.strayed = set(), {}, {}

    def teardown(self):
        shutil.rmtree(self.project.root)

    @initialize(segments=st.lists(SEGMENTS, min_size=1, max_size=4))
    def write_plan(self, segments):
        self.segments = {f"s{n}": each for n, each in enumerate(segments)}
        entries = [{"id": id, "instructions": f"<{id}>"} | s for id, s in self.segments.items()]
        self.plan = PlanDir.at(self.project.plan(*entries))
        self.store = Store(self.plan)

    @property
    def situation(self):
        return read_status(self.plan, Store(self.plan).read())

    def toggle(self, name):
        path = self.plan.path / name
        path.unlink() if path.exists() else path.touch()

    @rule()
    def begin(self):
        situation, ticket = take_step(self.store)
        if ticket:
            segment = self.segments[ticket.segment]
            brief = render(BriefContext(self.plan, situation.state, ticket))
            # 2: one step at a time. 4: a gate is the user's.
            assert [id for id in self.segments if f"<{id}>" in brief] == [ticket.segment]
            assert "gate" not in segment or ticket.segment in self.approved
            # 5: no attempt past the retries, until the user gives more.
            assert self.failures.get(ticket.segment, 0) <= segment["on_error"]["retries"]

    @rule(
        status=st.sampled_from(["done", "done", "done", "error", "blocked"]),
        change=st.sampled_from(["", "ok", "ok", "stray"]),
    )
    def work_and_close(self, status, change):
        self.begin()
        for ticket in self.store.read().tickets:
            id, segment = ticket.segment, self.segments[ticket.segment]
            if change:
                self.toggle(change)
                self.strayed[id] = self.strayed.get(id, False) ^ (change == "stray")
            attempt = finish(self.store, ticket.id, AgentReport(status, "All is well."))
            green = "checks" not in segment or (self.plan.path / "ok").exists()
            # 3: done is observed.
            if attempt.outcome == "done":
                assert green
                assert not ("write" in segment and self.strayed.pop(id, False))
                self.failures[id], self.strayed = 0, {}
            elif attempt.outcome == "refused":
                assert not green or attempt.violations
            if attempt.outcome in ("refused", "error"):
                self.failures[id] = self.failures.get(id, 0) + 1

    @precondition(lambda self: self.store.read().attempts)
    @rule(data=st.data())
    def replay_an_old_finish(self, data):
        old = data.draw(st.sampled_from([each.ticket.id for each in self.store.read().attempts]))
        with pytest.raises(NotNow):
            finish(self.store, old, AgentReport())
        assert self.project.journal.read_bytes().startswith(self.history)

    @precondition(lambda self: self.situation.requests)
    @rule(verb=st.sampled_from(["approve", "decline", "resume"]))
    def user_answers(self, verb):
        request = self.situation.requests[0]
        with pytest.raises(NotNow):
            answer(self.store, "approve", f"{request.id}x", USER)
        with suppress(NotNow):
            answer(self.store, verb, request.id, USER)
            if verb == "approve" and request.ask.reason == "gate":
                self.approved.add(request.segment)
            if verb == "resume":
                self.failures[request.segment] = 0

    @rule(number=st.integers(0, 3), later=st.sampled_from(["ask", "recheck", "redo", "skip"]))
    def user_steers(self, number, later):
        with suppress(ShepherdError):
            if later == "skip":
                steering.skip(self.store, f"s{number}", USER)
            else:
                steering.reopen(self.store, f"s{number}", later, USER)
            self.failures, self.strayed = {}, {}

    @precondition(lambda self: self.history)
    @rule()
    def crash(self):
        with self.project.journal.open("ab") as file:
            file.write(b'{"seq":')
        shutil.rmtree(self.plan.run_dir, ignore_errors=True)
        self.store = Store(self.plan)

    @invariant()
    def all_state_is_on_disk(self):
        def summary(state):
            runs = map(state.progress.get, self.segments)
            return [
                (r.label, r.ticket, r.attempts, r.hold, r.replies, r.id in state.suspended)
                for r in runs
            ]

        assert summary(self.store.read()) == summary(Store(self.plan).read())
        assert len(self.store.read().tickets) <= 1

    @invariant()
    def nothing_is_lost(self):
        data = self.project.journal.read_bytes() if self.project.journal.exists() else b""
        assert data.startswith(self.history)
        self.history = data[: data.rfind(b"\n") + 1]

    @invariant()
    def complete_means_that_every_segment_ended(self):
        situation = self.situation
        unfinished = [id for id in self.segments if not situation.state.finished(id)]
        assert (situation.name == "complete") == (not unfinished)
        assert not unfinished or situation.steps or situation.acts or situation.requests


TestPromises = Promises.TestCase
TestPromises.settings = settings(max_examples=40, stateful_step_count=25)
