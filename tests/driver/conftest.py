"""A shell script as the agent, for `run --agent-cmd`."""

import shlex

import pytest

_PRELUDE = """\
say() { printf '{"status": "%s", "note": "%s"%s}\\n' "$1" "$2" "${3:+, $3}"; }
await() { until test -e "$OUT/$1"; do sleep 0.02; done; }
cat > "$OUT/$SHEPHERD_TICKET.brief"
echo "$SHEPHERD_TICKET" >> "$OUT/started"
"""


class ScriptedAgent:
    """In its script, `say STATUS NOTE [JSON]` closes and `await NAME` waits for `$OUT/NAME`."""

    def __init__(self, out):
        self.out = out
        out.mkdir()

    def __call__(self, script="say done"):
        """The flags that make `run` start this script."""
        file = self.out / "agent.sh"
        file.write_text(f"OUT={shlex.quote(str(self.out))}\n{_PRELUDE}{script}\n")
        return ["--agent-cmd", shlex.join(["bash", str(file)])]

    def read(self, name):
        file = self.out / name
        return file.read_text().strip() if file.exists() else ""

    def release(self, name):
        (self.out / name).touch()

    @property
    def started(self):
        return self.read("started").split()

    def brief(self, ticket):
        return self.read(f"{ticket}.brief")


@pytest.fixture
def agent(tmp_path):
    return ScriptedAgent(tmp_path / "agent's files")
