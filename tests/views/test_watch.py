import json
import os
import pty
import select
import signal
import subprocess
import termios
from contextlib import contextmanager, suppress

import pytest

from harness import SHEPHERD, heed_ctrl_c, until
from task_shepherd.errors import NotNow
from task_shepherd.system import watch
from task_shepherd.views.board import changes
from views_support import long_run, store_of

CLEAR = "\x1b[2J"


class Terminal:
    def __init__(self, process, descriptor):
        self.process, self.descriptor, self.data = process, descriptor, b""

    def read(self):
        # Linux raises once the other end has closed.
        with suppress(OSError):
            while select.select([self.descriptor], [], [], 0)[0]:
                if not (more := os.read(self.descriptor, 65536)):
                    break
                self.data += more
        return self.data.decode(errors="replace")

    def to_the_end(self):
        until(lambda: self.read() is not None and self.process.poll() is not None)
        return self.read()


@contextmanager
def terminal(project, *args, size=(24, 80), **variables):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, size)
    unset = ("NO_COLOR", "FORCE_COLOR", "COLUMNS", "LINES")
    env = {k: v for k, v in os.environ.items() if k not in unset} | {"TERM": "xterm"} | variables
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    process = subprocess.Popen(
        [SHEPHERD, *args], cwd=project.root, env=env, preexec_fn=heed_ctrl_c, **streams
    )
    try:
        yield Terminal(process, ours)
    finally:
        process.kill(), process.wait(), os.close(ours), os.close(theirs)


@pytest.mark.process
@pytest.mark.parametrize("verb", ["status", "list", "report"])
def test_colour_is_for_terminals_that_want_it(plain_plan, verb):
    plain_plan.plan({"id": "a", "gate": "May I?"})
    with terminal(plain_plan, verb) as coloured:
        assert "\x1b[33m" in coloured.to_the_end()
    with terminal(plain_plan, verb, NO_COLOR="1") as bare:
        assert "waiting" in bare.to_the_end()
        assert "\x1b" not in bare.read()


@pytest.mark.process
def test_a_terminal_is_redrawn_until_the_plan_is_complete(plain_plan):
    plain_plan.plan("a")
    with terminal(plain_plan, "status", "--watch", NO_COLOR="1") as screen:
        until(lambda: "not started" in screen.read())
        plain_plan.next()
        until(lambda: "Open: a@1" in screen.read())
        plain_plan.finish("a@1")
        left_behind = screen.to_the_end().rpartition("\x1b[?1049l")[2]
        assert "demo: complete, passed" in left_behind
        assert screen.process.returncode == 0


@pytest.mark.process
def test_a_small_window_keeps_the_answer_and_ctrl_c_restores_it(plain_plan):
    task = long_run(plain_plan, total=60, done=30, failing=())
    task.step("--status", "blocked", "--note", "A long story.\n" * 50)
    with terminal(task, "status", "--watch", NO_COLOR="1") as screen:
        until(lambda: " attempt" in screen.read())
        frame = screen.read().split(CLEAR)[1]
        assert frame.count("\n") < 24
        assert " resume demo s31 " in frame
        screen.process.send_signal(signal.SIGINT)
        assert "\x1b[?1049l" in screen.to_the_end()
        assert "Traceback" not in screen.read()


@pytest.mark.process
def test_a_pipe_gets_one_object_for_each_change(plain_plan):
    plain_plan.plan("a")
    with plain_plan.start("status", "--watch", "--json") as process:
        try:
            assert json.loads(process.stdout.readline())["tickets"] == []
            plain_plan.next()
            assert json.loads(process.stdout.readline())["tickets"] == ["a@1"]
            plain_plan.finish("a@1")
            assert json.loads(process.stdout.readlines()[-1])["state"] == "complete"
            assert process.wait() == 0
        finally:
            process.kill()


def test_the_file_watch_wakes_it_without_the_poll(plain_plan, monkeypatch):
    monkeypatch.setattr(watch, "POLL_SECONDS", 120)
    plain_plan.plan("a")
    seen = changes(store_of(plain_plan))
    before = next(seen)
    plain_plan.next()
    after = next(seen)
    seen.close()
    assert after.verdict[0] == "running"
    assert after.now - before.now < 120


def test_watching_ends_when_the_plan_is_moved_away(plain_plan):
    plain_plan.plan("a")
    seen = changes(store_of(plain_plan))
    next(seen)
    plain_plan.plan_dir.rename(plain_plan.root / "elsewhere")
    with pytest.raises(NotNow, match="archived or moved"):
        next(seen)
