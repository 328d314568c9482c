"""JSON-RPC with a child process, one message a line."""

import json
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from task_shepherd.agents.output import Fields

_NO_SUCH_METHOD = {"code": -32601, "message": "Method not found"}
_EXIT_SECONDS = 3

Handler = Callable[[Fields], object]


class Failed(Exception):
    """The agent answered with an error, or can do no more."""

    def __init__(self, message: str, code: object = None) -> None:
        super().__init__(message)
        self.code = code


class Connection:
    def __init__(self, argv: Sequence[str], handlers: Mapping[str, Handler]) -> None:
        """`handlers` serve the agent's own requests and notifications, by method."""
        self._handlers, self._calls = handlers, 0
        self.process = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def call(self, method: str, **params: object) -> Fields:
        """The result. Serves the agent meanwhile. Raises `EOFError` if it hangs up."""
        self._calls += 1
        self._send(id=self._calls, method=method, params=params)
        for line in self.process.stdout or ():
            message = Fields.parse(line.decode("utf-8-sig", "replace"))
            if message["method"].text:
                self._serve(message)
            elif message["id"].value == self._calls:
                if (error := message["error"]).value is not None:
                    raise Failed(_described(error), error["code"].value)
                return message["result"]
        raise EOFError

    def close(self) -> int | None:
        """Let it store its session and exit. The driver ends one that does not."""
        with suppress(subprocess.TimeoutExpired):
            self.process.communicate(timeout=_EXIT_SECONDS)
        return self.process.returncode

    def _serve(self, message: Fields) -> None:
        handler = self._handlers.get(message["method"].text)
        answer = {"result": handler(message["params"])} if handler else {"error": _NO_SUCH_METHOD}
        if message["id"].value is not None:
            self._send(id=message["id"].value, **answer)

    def _send(self, **message: object) -> None:
        assert self.process.stdin
        # An agent that is gone is noticed by the end of its output.
        with suppress(BrokenPipeError):
            self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            self.process.stdin.flush()


def _described(error: Fields) -> str:
    data = error["data"]
    details = data.text or data["details"].text or data["message"].text
    return ": ".join(filter(None, [error["message"].text, details])) or "unknown error"
