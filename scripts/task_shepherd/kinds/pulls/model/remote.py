"""A segment's link to its forge: which forge it is, and the backoff while calls to it fail."""

from collections.abc import Callable, Mapping, Sequence
from typing import Final, Literal, NamedTuple, Required, TypedDict, cast

from task_shepherd.engine.due import Act, Ask, Due, Verb
from task_shepherd.engine.kind import Kind
from task_shepherd.engine.names import Action, Nothing, Question, Setting
from task_shepherd.engine.records import Answer, Outcome
from task_shepherd.errors import BadInput
from task_shepherd.forges.model import UNCLEAR

ForgeChoice = Literal["github", "gitlab", "none"]
FORGE_CHOICES: Final[Sequence[ForgeChoice]] = ("github", "gitlab", "none")
MOST_FAILURES: Final = 12
_LONGEST_BACKOFF: Final = 600


class RemoteOptions(TypedDict, total=False):
    """`schemas/options/tracker.schema.json`. The other kinds here add to it."""

    remote: str
    forge: ForgeChoice | Literal[""]


class StoredSite(TypedDict):
    remote: str
    url: str
    forge: str
    host: str
    path: str


class FailedCall(TypedDict, total=False):
    """What any action on a remote gives in place of its result, if a later try may succeed."""

    setback: Required[str]
    signed_out: bool
    retry_after: float


class RetryTime(TypedDict):
    at: float


class ChosenForge(TypedDict):
    forge: ForgeChoice


class Instruction(TypedDict, total=False):
    text: str


FIND_FORGE: Action[RemoteOptions, StoredSite] = Action("find_forge")
_WHICH: Question[Nothing, ChosenForge] = Question("forge", ("decide",), "|".join(FORGE_CHOICES))
_SIGN_IN: Question[RetryTime, ChosenForge] = Question("forge", ("resume", "decide", "skip"), "none")
_DOWN: Question[RetryTime, Nothing] = Question("forge-down", ("resume", "skip"))
_CHOSEN: Setting[ForgeChoice | None] = Setting("forge", None)
# The remote in which a `ship` from a fork has its pull request. The issues are there too.
UPSTREAM: Setting[str] = Setting("upstream", "")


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


class ForgeLink:
    """A member of each kind that uses a forge. The kind's hooks consult it first."""

    def __init__(self, kind: Kind) -> None:
        self._kind = kind
        self.site = Site()
        self._located = False
        # The calls that have failed in a row, and the last of them.
        self.failures = 0
        self._failure: FailedCall = {"setback": ""}
        self._retry_at = 0.0

    def due(self, once_linked: Callable[[], Due]) -> Due:
        """What the link needs, or else what the kind needs, put off while calls fail."""
        if not self._located:
            return FIND_FORGE(self._options(), "reading the remote")
        if self.site.forge == UNCLEAR:
            text = (
                f"Which forge serves {self.site.url}: github, gitlab or none?\n"
                "`shepherd config forge NAME` answers this for good."
            )
            return _WHICH(text, {})
        why = self._failure["setback"]
        signed_out: bool = self._failure.get("signed_out", False)
        if self.failures and signed_out:
            text = f"{why}\nSign in and resume, or decide `none` to do without the forge."
            return _SIGN_IN(text, {"at": self._retry_at})
        if self.failures >= MOST_FAILURES:
            text = f"{self.failures} tries in a row failed. Resuming tries again.\n{why}"
            return _DOWN(text, {"at": self._retry_at})
        due = once_linked()
        if isinstance(due, Ask) and due.meanwhile:
            return due._replace(meanwhile=self._delayed(due.meanwhile))
        return self._delayed(due) if isinstance(due, Act) else due

    def arrived(self, remotes: Mapping[str, str]) -> None:
        if remotes.get(self.site.remote) != self.site.url:
            self._located = False

    def _delayed(self, act: Act) -> Act:
        if not self.failures:
            return act
        doing = f"{act.doing}; to be tried again: {self._failure['setback']}"
        return act._replace(doing=doing, not_before=self._retry_at)

    def _options(self) -> RemoteOptions:
        """The segment's options, over those of the plan's first `ship` segment."""
        state = self._kind.state
        ships = (each.options for each in state.plan.segments.values() if each.kind == "ship")
        upstream = UPSTREAM.get(state) if self._kind.segment.kind != "ship" else ""
        inherited = {**next(ships, {}), **({"remote": upstream} if upstream else {})}
        options = cast(RemoteOptions, {**inherited, **self._kind.segment.options})
        forge = _CHOSEN.get(state) or options.get("forge", "")
        return {"remote": options.get("remote", ""), "forge": forge}

    def takes_outcome(self, outcome: Outcome) -> bool:
        """Note an outcome. True if it was the link's own or a failure, so not the kind's."""
        if (site := FIND_FORGE.result(outcome)) is not None:
            self.site, self._located, self.failures = Site(**site), True, 0
            return True
        failure = cast(FailedCall, outcome.data)
        why: str | None = failure.get("setback")
        if why is None:
            self.failures = 0
            return False
        backoff: int = min(2**self.failures, _LONGEST_BACKOFF)
        self.failures, self._failure = self.failures + 1, failure
        self._retry_at = outcome.at + max(backoff, failure.get("retry_after", 0))
        return True

    def read_answer(self, ask: Ask, verb: Verb, text: str) -> ChosenForge | None:
        """The forge that the user named. None for any other answer."""
        if verb != "decide" or not _WHICH.matches(ask):
            return None
        for choice in FORGE_CHOICES:
            if text.strip().strip(".").lower() == choice:
                return {"forge": choice}
        raise BadInput(f"{text!r} is no forge. Answer github, gitlab or none.")

    def takes_answer(self, answer: Answer) -> bool:
        """Note an answer to one of the link's own requests. False for any other."""
        if answer.verb == "decide" and _WHICH.matches(answer):
            _CHOSEN.put(self._kind.state, _WHICH.reading(answer)["forge"])
            self._located = False
        elif answer.verb == "resume" and (_SIGN_IN.matches(answer) or _DOWN.matches(answer)):
            self.failures = 0
        else:
            return False
        return True

    def post_key(self, *parts: object) -> str:
        """A name for one post that is the same in every replay, and in no other plan."""
        from hashlib import sha256

        named = (self._kind.state.started_at, self._kind.id, parts)
        return sha256(repr(named).encode()).hexdigest()[:16]


def read_instruction(verb: Verb, text: str) -> Instruction:
    """Parse the free text of a `decide`."""
    if verb != "decide":
        return {}
    if not text.strip():
        raise BadInput('Say what should be done: shepherd decide PLAN "...".')
    return {"text": text.strip()}
