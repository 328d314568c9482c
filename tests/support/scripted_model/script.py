"""What a script may answer, and what it is told about each request."""

from dataclasses import dataclass

# Every reply reports this usage, so that a test can work out the totals.
INPUT_TOKENS = 1000
OUTPUT_TOKENS = 100


@dataclass(frozen=True)
class Say:
    text: str


@dataclass(frozen=True)
class Shell:
    """A call of the host's own shell tool."""

    command: str


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict


@dataclass(frozen=True)
class Refuse:
    """An HTTP error."""

    status: int
    message: str = "scripted refusal"


@dataclass(frozen=True)
class Message:
    role: str  # user, assistant, system or tool
    text: str


@dataclass(frozen=True)
class Request:
    host: str
    body: dict
    messages: list[Message]
    tools: list[str]

    @property
    def text(self):
        """The whole conversation that the model was shown."""
        return "\n".join(message.text for message in self.messages)

    @property
    def prompt(self):
        """The user's messages that began the current turn."""
        turn = self._turn()
        ends = next((at for at, message in enumerate(turn) if message.role == "tool"), len(turn))
        return "\n".join(message.text for message in turn[:ends] if message.role == "user")

    @property
    def calls_made(self):
        """How many tool calls have been answered in the current turn."""
        return sum(message.role == "tool" for message in self._turn())

    @property
    def tool_output(self):
        outputs = [message.text for message in self.messages if message.role == "tool"]
        return outputs[-1] if outputs else ""

    def _turn(self):
        """The messages since the model last spoke. A scripted model speaks only to end a turn."""
        spoke = [at for at, message in enumerate(self.messages) if message.role == "assistant"]
        return self.messages[spoke[-1] + 1 :] if spoke else self.messages
