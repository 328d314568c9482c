"""One HTTP request through `gh api` or `glab api`, which hold the user's sign-in.

Their other commands are avoided: some retry a write, some hide a failure, and their field flags
read a file for any text that starts with `@`. Here a body is always JSON on stdin.
"""

import json
import os
import re
import subprocess
import time
from collections.abc import Mapping, Sequence
from email.message import Message
from email.parser import HeaderParser
from typing import Any, NamedTuple

from task_shepherd.forges.model import ForgeError

_TIMEOUT = 120
_UNSTATED_RATE_LIMIT = 60
_CHANGES_OUTPUT = {"CLICOLOR_FORCE", "GH_FORCE_TTY", "GH_DEBUG", "GLAB_DEBUG_HTTP", "DEBUG"}
_QUIET = {"NO_COLOR": "1", "GH_NO_UPDATE_NOTIFIER": "1", "GLAB_CHECK_UPDATE": "false"}


class Response(NamedTuple):
    status: int
    headers: Message
    text: str

    def json(self) -> Any:
        try:
            return json.loads(self.text)
        except ValueError:
            raise ForgeError("The forge's answer was cut short or was not JSON.") from None


class Client(NamedTuple):
    program: str
    settings: Mapping[str, str]

    def send(
        self, method: str, path: str, body: object = None, flags: Sequence[str] = ()
    ) -> Response:
        arguments = ["api", path, "--include", "--method", method, *flags]
        if body is not None:
            arguments += ["--input", "-", "--header", "Content-Type: application/json"]
        process = self._run(arguments, "" if body is None else json.dumps(body))
        response = _parse(process.stdout)
        if process.returncode or not 200 <= response.status < 300:
            said = process.stderr.strip()[-500:] or response.text[:500]
            raise _failure(f"{self.program} api {path}: {said}", response)
        return response

    def _run(self, arguments: list[str], stdin: str) -> subprocess.CompletedProcess[str]:
        inherited = {key: value for key, value in os.environ.items() if key not in _CHANGES_OUTPUT}
        try:
            return subprocess.run(
                [self.program, *arguments],
                input=stdin,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                env={**inherited, **_QUIET, **self.settings},
                # Inside a checkout, the clients would take the host from its remotes.
                cwd="/",
                timeout=_TIMEOUT,
            )
        except FileNotFoundError:
            advice = f"Install it, then run `{self.program} auth login`."
            raise ForgeError(f"{self.program} is not on PATH. {advice}", status=401) from None
        except subprocess.TimeoutExpired:
            raise ForgeError(f"{self.program} gave no answer in {_TIMEOUT} s.") from None


def _parse(output: str) -> Response:
    head, _, text = output.partition("\n\n")
    status_line, _, headers = head.partition("\n")
    status = re.match(r"HTTP/\S+ (\d+)", status_line)
    return Response(int(status[1]) if status else 0, HeaderParser().parsestr(headers), text)


def _failure(message: str, response: Response) -> ForgeError:
    status = response.status
    if not status and "auth login" in message:
        status = 401
    elif status == 200:
        status = _graphql_status(response.text)
    return ForgeError(message, status, _retry_after(message, response))


def _graphql_status(text: str) -> int:
    """GraphQL reports a refusal inside a 200; an error of no known type may be passing."""
    statuses = {"NOT_FOUND": 404, "FORBIDDEN": 403, "UNPROCESSABLE": 422}
    named = re.search(r'"type":\s*"([A-Z_]+)"', text)
    return statuses.get(named[1], 0) if named else 0


def _retry_after(message: str, response: Response) -> float:
    headers = response.headers
    if headers.get("Retry-After", "").isdigit():
        return max(1, int(headers["Retry-After"]))
    for prefix in ("X-RateLimit", "RateLimit"):
        reset = headers.get(f"{prefix}-Reset", "")
        if headers.get(f"{prefix}-Remaining") == "0" and reset.isdigit():
            return max(1, int(reset) - time.time())
    limited = response.status == 429 or re.search("rate limit|too quickly", message, re.I)
    return _UNSTATED_RATE_LIMIT if limited else 0
