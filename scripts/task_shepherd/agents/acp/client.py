"""The process that gives one brief, from stdin, to one agent, and prints what happens as JSON.

Each line holds those of `session`, `action`, `reply`, `cost`, `tokens`, `error` and `status` that
changed. An empty object says only that the agent is alive.
"""

import json
import signal
import sys
import time
from pathlib import Path

from task_shepherd.agents.acp.connection import Connection, Failed
from task_shepherd.agents.acp.host import Errand
from task_shepherd.agents.acp.permissions import Permissions
from task_shepherd.agents.output import Fields, token_count, tool_action
from task_shepherd.agents.protocol import AFTER_THE_BRIEF

_VERSION = 1
_SIGN_IN_NEEDED = -32000
_MOST_REFUSALS = 25
_ALIVE_SECONDS = 5
# Enough for a launcher such as npx to fetch the agent.
_GREETING_SECONDS = 300


class Client:
    def __init__(self, errand: Errand) -> None:
        self._errand = errand
        self._permissions = Permissions(errand.folders, errand.writes, errand.may_use_shell)
        # Until the brief is sent, updates replay an earlier conversation.
        self._prompted = False
        self._calls: dict[str, dict[str, object]] = {}
        self._said: list[str] = []
        self._error = self._refusal = ""
        self._streamed = self._reported = 0
        self._told_at = 0.0
        handlers = {"session/update": self._updated, "session/request_permission": self._asked}
        self.agent = Connection(errand.argv, handlers)

    def converse(self, brief: str) -> None:
        # A line after the brief, since some agents trim what they are given.
        session, prompt = self._open_session(), f"{brief}\n{AFTER_THE_BRIEF}"
        self._prompted = True
        for _ in range(_MOST_REFUSALS):
            self._said, self._refusal = [], ""
            text = [{"type": "text", "text": prompt}]
            ended = self.agent.call("session/prompt", sessionId=session, prompt=text)
            self._count(_tokens_in(ended["usage"]))
            # Most agents end their turn at a refusal, to hear what the user wants instead.
            if not self._refusal or self._error:
                break
            prompt = f"That was refused: {self._refusal}. Nobody can be asked. Go on without it."
        if self._error:
            raise Failed(self._error)
        if (reason := ended["stopReason"].text) != "end_turn" and not self._said:
            raise Failed(f"The agent stopped early: {reason or 'no reason given'}.")
        reply = "".join(self._said)
        self.tell(reply=reply, **({"action": reply} if reply else {}))

    def tell(self, **news: object) -> None:
        if news or time.monotonic() - self._told_at > _ALIVE_SECONDS:
            self._told_at = time.monotonic()
            print(json.dumps(news), flush=True)

    def _open_session(self) -> str:
        errand, session = self._errand, self._errand.session
        signal.signal(signal.SIGALRM, _give_up)
        signal.alarm(_GREETING_SECONDS)
        # It offers no file or terminal of its own, so the agent uses its usual tools.
        hello = self.agent.call("initialize", protocolVersion=_VERSION, clientCapabilities={})
        signal.alarm(0)
        if (version := hello["protocolVersion"].value) != _VERSION:
            raise Failed(f"It speaks version {version} of the Agent Client Protocol, not 1.")
        where: dict[str, object] = {"cwd": errand.folders[0], "mcpServers": []}
        if not session:
            opened = self.agent.call("session/new", **where)
            session = opened["sessionId"].text
        elif hello["agentCapabilities"]["loadSession"].value:
            opened = self.agent.call("session/load", sessionId=session, **where)
        else:
            raise Failed("It cannot resume a session.")
        self.tell(session=session)
        if errand.model:
            self._choose_model(session, opened)
        return session

    def _choose_model(self, session: str, opened: Fields) -> None:
        model = self._errand.model
        for option in opened["configOptions"].each():
            if option["category"].text == "model":
                chosen = {"configId": option["id"].text, "value": model}
                self.agent.call("session/set_config_option", sessionId=session, **chosen)
                return
        if not opened["models"].value:
            raise Failed("It offers no choice of model. Name the model in its own command.")
        self.agent.call("session/set_model", sessionId=session, modelId=model)

    def _updated(self, params: Fields) -> None:
        update = params["update"]
        if not self._prompted:
            return
        if tokens := _tokens_in(update["_meta"]["usage"]):
            self._streamed += tokens
            self.tell(tokens=self._streamed)
        match update["sessionUpdate"].text:
            case "agent_message_chunk" if text := update["content"]["text"].text:
                self._heard(text)
            case "tool_call" | "tool_call_update":
                self._tool_used(update)
            case "usage_update" if update["cost"]["currency"].text == "USD":
                self.tell(cost=update["cost"]["amount"].amount)
        self.tell()

    def _heard(self, text: str) -> None:
        """A host's own notices come as whole chunks among the model's words."""
        label, _, notice = text.partition(": ")
        if self._errand.notices and notice and label in ("Info", "Warning", "Error"):
            if label == "Error":
                self._error = notice
            if self._said:
                # It may be the model's after all, in the middle of its message.
                self._said.append(text)
        else:
            self._said.append(text)
            self._error = self._refusal = ""

    def _tool_used(self, update: Fields) -> None:
        name = update["toolCallId"].text
        is_new, call = name not in self._calls, self._known(update)
        if is_new or update["rawInput"].value:
            action = tool_action(call["kind"], call["rawInput"])
            self.tell(action=action if ": " in action else call["title"].text or "a tool")
        # Only what is said after the last tool can close the step.
        if is_new or call["status"].text in ("completed", "failed"):
            self._said = []
        if is_new:
            self._error = self._refusal = ""

    def _known(self, update: Fields) -> Fields:
        """The call, with what earlier updates said of it. Its output is not kept."""
        call = self._calls.setdefault(update["toolCallId"].text, {})
        for key in ("kind", "title", "status", "rawInput", "locations"):
            if update[key].value:
                call[key] = update[key].value
        return Fields({**call, "content": update["content"].value})

    def _asked(self, params: Fields) -> object:
        call = self._known(params["toolCall"])
        refusal = self._permissions.refusal(call)
        # "Always" would be saved among the user's own settings.
        wanted = "reject_once" if refusal else "allow_once"
        option = next((o for o in params["options"].each() if o["kind"].text == wanted), None)
        if refusal or option is None:
            self._refusal = refusal or "it could not be allowed for just this once"
            self.tell(action=f"refused: {tool_action(call['kind'], call['rawInput'])}")
        if option is None:
            return {"outcome": {"outcome": "cancelled"}}
        return {"outcome": {"outcome": "selected", "optionId": option["optionId"].value}}

    def _count(self, tokens: int) -> None:
        """Count a turn's tokens, unless they came with each reply."""
        if tokens and not self._streamed:
            self._reported = tokens if self._errand.sums_turns else self._reported + tokens
            self.tell(tokens=self._reported)


def _give_up(*_: object) -> None:
    raise Failed("It does not answer in the Agent Client Protocol. Does its command lack a flag?")


def _tokens_in(usage: Fields) -> int:
    total = token_count(usage["totalTokens"])
    return total or token_count(usage["inputTokens"], usage["outputTokens"]) or 0


def main() -> int:
    errand = Errand(**json.loads(Path(sys.argv[1]).read_bytes()))
    try:
        client = Client(errand)
    except OSError as error:
        print(json.dumps({"error": f"{errand.argv[0]}: {error.strerror}"}))
        return 127
    try:
        client.converse(sys.stdin.buffer.read().decode(errors="replace"))
    except Failed as failure:
        client.tell(error=str(failure), status=401 if failure.code == _SIGN_IN_NEEDED else 0)
        client.agent.close()
        return 1
    except EOFError:
        print(f"{errand.argv[0]} hung up before it had answered.", file=sys.stderr)
        return abs(client.agent.close() or 1)
    client.agent.close()
    return 0


if __name__ == "__main__":
    sys.exit(main())
