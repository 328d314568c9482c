"""A kind that talks to a forge: it finds the forge first, and backs off while calls fail."""

from typing import NamedTuple

from task_shepherd.engine.due import Act, Ask, Due, End, Facts
from task_shepherd.engine.kind import Kind
from task_shepherd.engine.records import Answer, Outcome
from task_shepherd.errors import BadInput
from task_shepherd.forges.model import UNCLEAR

FORGE_CHOICES = ("github", "gitlab", "none")
MOST_SETBACKS = 12
_LONGEST_BACKOFF = 600
# The key in `State.settings` of the user's answer to which forge this is.
_CHOSEN = "forge"


class Site(NamedTuple):
    """A git remote, and the forge behind it. Either may be empty."""

    remote: str = ""
    # Without credentials.
    url: str = ""
    forge: str = ""
    host: str = ""
    path: str = ""

    @property
    def why_no_forge(self) -> str:
        if not self.remote:
            return "The repository has no remote"
        return f"{self.remote} ({self.url}) is not on GitHub or GitLab"

    def name_of(self, number: int) -> str:
        return f"merge request !{number}" if self.forge == "gitlab" else f"pull request #{number}"


class RemoteKind(Kind):
    def start(self) -> None:
        self.site = Site()
        self.located = False
        self.ending: End | None = None
        self.setbacks = 0
        self.setback = ""
        self.retry_at = 0.0
        self.signed_out = False

    def proceed(self) -> Due:
        """As `due`, once the site is known."""
        raise NotImplementedError

    def succeeded(self, outcome: Outcome) -> None:
        """As `acted`, for the kind's own actions."""

    def told(self, answer: Answer) -> None:
        """As `answered`, for the kind's own questions."""

    def read_decision(self, ask: Ask, text: str) -> Facts:
        """As `read_answer`, for `decide` on the kind's own questions."""
        if not text.strip():
            raise BadInput('Say what should be done: shepherd decide PLAN "...".')
        return {"text": text.strip()}

    def due(self) -> Due:
        if self.ending:
            return self.ending
        if not self.located:
            return Act("find_forge", self._settings(), "reading the remote")
        if self.site.forge == UNCLEAR:
            text = (
                f"Which forge serves {self.site.url}: github, gitlab or none?\n"
                "`shepherd config forge NAME` answers this for good."
            )
            return Ask("forge", text, ("decide",), example="|".join(FORGE_CHOICES))
        if self.setbacks and self.signed_out:
            text = f"{self.setback}\nSign in and resume, or decide `none` to do without the forge."
            return Ask("forge", text, ("resume", "decide", "skip"), {"at": self.retry_at}, "none")
        if self.setbacks >= MOST_SETBACKS:
            text = f"{self.setbacks} tries in a row failed. Resuming tries again.\n{self.setback}"
            return Ask("forge-down", text, ("resume", "skip"), {"at": self.retry_at})
        return self._backed_off(self.proceed())

    def _backed_off(self, due: Due) -> Due:
        if isinstance(due, Ask) and due.meanwhile:
            return due._replace(meanwhile=self._later(due.meanwhile))
        return self._later(due) if isinstance(due, Act) else due

    def _later(self, act: Act) -> Act:
        if not self.setbacks:
            return act
        doing = f"{act.doing}; to be tried again: {self.setback}"
        return act._replace(doing=doing, not_before=self.retry_at)

    def _settings(self) -> Facts:
        ships = [each for each in self.state.plan.segments.values() if each.kind == "ship"]
        options = {**(ships[0].options if ships else {}), **self.segment.options}
        forge = self.state.settings.get(_CHOSEN) or options.get("forge", "")
        return {"remote": options.get("remote", ""), "forge": forge}

    def acted(self, outcome: Outcome) -> None:
        data = outcome.data
        if outcome.name == "find_forge":
            self.site, self.located, self.setbacks = Site(**data), True, 0
        elif "setback" in data:
            self.setbacks, self.setback = self.setbacks + 1, data["setback"]
            self.signed_out = "signed_out" in data
            backoff = min(2 ** (self.setbacks - 1), _LONGEST_BACKOFF)
            self.retry_at = outcome.at + max(backoff, data.get("retry_after", 0))
        else:
            self.setbacks = 0
            self.succeeded(outcome)

    def read_answer(self, ask: Ask, verb: str, text: str) -> Facts:
        if verb != "decide":
            return {}
        if ask.reason != "forge":
            return self.read_decision(ask, text)
        choice = text.strip().strip(".").lower()
        if choice not in FORGE_CHOICES:
            raise BadInput(f"{text!r} is no forge. Answer github, gitlab or none.")
        return {"forge": choice}

    def answered(self, answer: Answer) -> None:
        if "forge" in answer.reading:
            self.state.settings[_CHOSEN], self.located = answer.reading["forge"], False
        elif answer.verb == "resume" and answer.reason in ("forge", "forge-down"):
            self.setbacks = 0
        else:
            self.told(answer)

    def key(self, *parts: object) -> str:
        """Names one post, the same in every replay and in no other run."""
        from hashlib import sha256

        return sha256(repr((self.state.started_at, self.id, parts)).encode()).hexdigest()[:16]
