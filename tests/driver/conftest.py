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


class Notifications:
    """What the user's `notify` command was given."""

    def __init__(self, folder):
        self._folder = folder
        folder.mkdir()
        (folder / "events").touch()
        self.command = (
            f"cd {shlex.quote(str(folder))}; cat >> text; "
            "echo $SHEPHERD_EVENT $SHEPHERD_PLAN $SHEPHERD_REQUEST >> events"
        )

    @property
    def events(self):
        return (self._folder / "events").read_text().splitlines()

    @property
    def text(self):
        return (self._folder / "text").read_text()


@pytest.fixture
def told(folder, tmp_path):
    """Sets `notify` once for all plans."""
    notifications = Notifications(tmp_path / "told")
    folder.run("config", "notify", notifications.command)
    return notifications
