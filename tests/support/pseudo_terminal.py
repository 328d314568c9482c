"""A `shepherd` command in a real pseudo-terminal."""

import fcntl
import os
import pty
import select
import struct
import termios
from contextlib import contextmanager
from pathlib import Path

from harness import SHEPHERD, heed_ctrl_c
from task_shepherd.text import plain


class Terminal:
    def __init__(self, descriptor):
        self._descriptor, self.raw, self._seen = descriptor, b"", 0

    @property
    def text(self):
        return plain(self.raw.decode(errors="ignore").replace("\r\n", "\n"))

    def read(self):
        """False once the command has ended."""
        assert select.select([self._descriptor], [], [], 60)[0], self.text
        try:
            more = os.read(self._descriptor, 65536)
        except OSError:
            return False
        self.raw += more
        return bool(more)

    def expect(self, text):
        """Returns all that was shown since the last one, up to the end of `text`."""
        while (at := self.text.find(text, self._seen)) < 0:
            assert self.read(), f"{text!r} never came:\n{self.text}"
        start, self._seen = self._seen, at + len(text)
        return self.text[start : self._seen]

    def type(self, line, end="\n"):
        os.write(self._descriptor, f"{line}{end}".encode())

    def answer(self, prompt, line):
        shown = self.expect(prompt)
        self.type(line)
        return shown


@contextmanager
def terminal(project, *args, code=0, columns=80, **more):
    ours, theirs = pty.openpty()
    fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", 40, columns, 0, 0))
    path = f"{Path(SHEPHERD).parent}:{os.environ['PATH']}"
    env = {**os.environ, "TERM": "xterm", "COLUMNS": str(columns), "PAGER": "cat", "PATH": path}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with project.start(*args, env=env | more, preexec_fn=heed_ctrl_c, **streams) as process:
        os.close(theirs)
        try:
            yield (screen := Terminal(ours))
            while screen.read():
                pass
            assert process.wait(120) == code, screen.text
        finally:
            process.kill()
            os.close(ours)
