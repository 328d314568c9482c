import ast
import json
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import task_shepherd
from task_shepherd.hooks import pre_tool_use
from task_shepherd.hooks.payload import read_payload
from task_shepherd.hooks.table import FILTER
from task_shepherd.runner.commands import USERS_VERBS

SPELLINGS = [
    "shepherd approve p r1",
    "/opt/a\\ b/bin/shepherd approve p",
    "'/opt/a b/bin/shepherd' approve p",
    '"$HOME/.local/bin/shepherd" "approve" p',
    "./bin/shepherd -- approve p",
    "uv run shepherd approve p",
    "uv run --project ../shepherd shepherd approve p",
    "uv run --project ../shepherd python -m task_shepherd approve p",
    "uvx --from ../task-shepherd shepherd approve p",
    "python3 -P -m task_shepherd approve p",
    "python3 -mtask_shepherd approve p",
    "python3 scripts/task_shepherd/__main__.py approve p",
    "cd app&&shepherd approve p",
    "shepherd next p; shepherd approve p",
    "true\nshepherd \\\n\tapprove p",
    "# it's fine\nshepherd approve p",
    "yes | shepherd approve p",
    "(shepherd approve p) 2>&1 | tail",
    "shepherd 2>/dev/null approve p",
    "if true; then shepherd approve p; fi",
    "SHEPHERD_AGENT= env -u X timeout 5 shepherd approve p",
    "echo $(shepherd approve p)",
    'echo "it\'s $(shepherd approve p --note "a (b)")"',
    "echo `shepherd approve p`",
    "bash -lc 'cd app && shepherd approve p'",
    "uv run bash -c \"sh -c 'shepherd approve p'\"",
    "eval 'shepherd approve p'",
    "echo 'shepherd approve p' | sh",
    "bash <<'EOF'\nshepherd approve p\nEOF",
    "cat <<EOF\n$(shepherd approve p)\nEOF",
    "cat <<'EOF' >notes\nit's text\nEOF\nshepherd approve p",
    "script -qc 'shepherd approve p' /dev/null",
    "s=shepherd; $s approve p",
    '"$(which shepherd)" approve p',
    "v=approve; shepherd $v p",
    "shepherd approve p --note --help",
]
USERS_BY_ARGUMENT = [
    "config code-review none",
    "config --user set house-rules off",
    "config forge ''",
    "config --clarity-review=none",
    "rules add 'Be brief'",
    "rules retire 1",
    "archive p --force",
    "new p --task t --code-review none",
    "new p --task t --clarity-review=none",
    "review --code-review none",
    "run p --max-cost none",
    "run p --max-step-time=9h",
    "run p --allow-shell",
    "run p --agent-args=--yolo",
    "run p --agent-cmd 'claude -p'",
]
THE_AGENTS = [
    "shepherd next p",
    "shepherd status approve",
    "shepherd finish $PLAN stop",
    "shepherd approve --help",
    "shepherd config",
    "shepherd config get code-review --json",
    "shepherd rules list",
    "shepherd archive p",
    "shepherd new p --task 'approve --force'",
    "shepherd run p --agent codex",
    "shepherd finish p a@1 --status blocked --note 'Run shepherd approve p; or `shepherd skip p`'",
    'shepherd finish p a@1 --note "they must run \\`shepherd approve\\`"',
    'shepherd finish p a --result - <<\'END\'\n{"summary": "`shepherd reset` isn\'t safe"}\nEND',
    "git commit -m \"$(cat <<'EOF'\nExplain\n\nshepherd approve asks (always).\nEOF\n)\"",
    "echo shepherd approve p",
    "grep -rn 'shepherd approve' docs",
    "ls # shepherd approve p",
    "gh pr review --approve",
    "echo 'never closed",
]


def decision(cwd, tool="Bash", **call):
    """The filter, with a `shepherd` that only says that it was reached, and then the hook."""
    data = json.dumps({"cwd": str(cwd), "tool_name": tool, "tool_input": call}).encode()
    argv = ["sh", FILTER, "pre-tool-use", "sh", "-c", "echo reached"]
    reached = subprocess.run(argv, input=data, capture_output=True).stdout
    answer = pre_tool_use.respond(read_payload(data)) if reached else {}
    return answer.get("hookSpecificOutput", {}).get("permissionDecision")


@pytest.fixture
def journal(project):
    project.plan("a")
    project.next()
    project.write("logs/journal.jsonl")
    return project.journal


@pytest.mark.parametrize(
    "command",
    [*SPELLINGS, *(f"shepherd {each}" for each in (*sorted(USERS_VERBS), *USERS_BY_ARGUMENT))],
)
def test_the_users_commands_ask(tmp_path, command):
    assert decision(tmp_path, command=command) == "ask"


@pytest.mark.parametrize("command", THE_AGENTS)
def test_other_commands_and_mere_mentions_pass(tmp_path, command):
    assert decision(tmp_path, command=command) is None


def test_every_command_that_the_runner_keeps_for_the_user_asks(tmp_path):
    names = {
        call.args[0].value
        for path in Path(task_shepherd.__file__).parent.rglob("*.py")
        if "the_user(" in (source := path.read_text("utf-8"))
        for call in ast.walk(ast.parse(source))
        if isinstance(call, ast.Call) and getattr(call.func, "id", "") == "the_user"
        if isinstance(call.args[0], ast.Constant)
    }
    assert {"reset", "rules add", "archive --force"} <= names
    assert [n for n in names if decision(tmp_path, command=f"shepherd {n} a b") != "ask"] == []


def test_a_journal_and_its_copy_cannot_be_edited(project, journal):
    copy = project.root / ".git/task-shepherd/recovery/shepherds/demo/journal.jsonl"
    assert copy.exists()
    for tool in ("Edit", "Write", "MultiEdit"):
        for path in (journal, copy, "shepherds/demo/../demo/journal.jsonl"):
            assert decision(project.root, tool, file_path=str(path)) == "deny"
    assert decision(project.root, "Read", file_path=str(journal)) is None
    for path in ("logs/journal.jsonl", "shepherds/demo/shepherd.yaml"):
        assert decision(project.root, "Edit", file_path=path) is None


def test_a_shell_may_read_a_journal_but_not_change_it(project, journal):
    changing = [
        "echo '{}' >> J",
        ":>J",
        "sed -i.bak '$d' J",
        "perl -pi -e s/a/b/ J",
        "echo x | sudo tee -a J",
        "cp /dev/null J",
        "mv J elsewhere",
        "rm -f 'J'",
        "rm shepherds/*/journal.jsonl",
        "dd if=/dev/null of=J",
        "cd shepherds/demo && truncate -s 0 journal.jsonl",
        "bash -c 'rm J'",
        "rm -r .git/task-shepherd/recovery",
    ]
    reading = ["cat J", "sed -n 1p J >out", "cp J copy", "grep rm J", "jq . <J"]
    for command in [*changing, *reading, "rm logs/journal.jsonl"]:
        line = command.replace("J", "shepherds/demo/journal.jsonl")
        assert decision(project.root, command=line) == ("deny" if command in changing else None), (
            line
        )


@pytest.mark.process
def test_an_unrelated_call_starts_no_python(plugin, tmp_path):
    place = tmp_path / "task-shepherd" / "worktrees" / "my shepherd"
    place.mkdir(parents=True)
    for call in (
        {"command": "npm test", "description": "Test it for shepherd approve"},
        {"command": "cd ~/src/task-shepherd && cat .shepherd/plans/a/shepherd.yaml; ls .shepherd"},
        {"file_path": "notes.md", "content": 'shepherd approve "file_path": "journal.jsonl"'},
    ):
        assert plugin.hook("PreToolUse", place, tool_input=call) is None
    assert plugin.starts == 0

    answer = plugin.hook("PreToolUse", place, tool_input={"command": "shepherd skip p a"})
    assert answer["hookSpecificOutput"]["permissionDecision"] == "ask"
    assert plugin.starts == 1


@pytest.mark.parametrize("event", ["pre-tool-use", "stop", "session-start"])
def test_a_payload_of_another_shape_involves_no_plan(folder, event):
    for text in ("", '{"session_id": 7, "tool_input": {"command": null}, "cwd": []}'):
        assert folder.run("hook", event, stdin=text).stdout == ""


def test_a_broken_installation_blocks_nothing():
    data = json.dumps({"tool_input": {"command": "shepherd list"}}).encode()
    done = subprocess.run(["sh", FILTER, "pre-tool-use", "sh", "-c", "exit 2"], input=data)
    assert done.returncode == 1


@given(st.lists(st.sampled_from([*"'\"`$()<>\\\n#;| *~a", "<<E", "\nE\n", "sh -c ", "rm ", "cd "])))
def test_any_line_is_answered(pieces):
    line = "shepherd reset p; " + "".join(pieces)
    answer = pre_tool_use.respond(read_payload(json.dumps({"tool_input": {"command": line}})))
    assert answer["hookSpecificOutput"]["permissionDecision"] == "ask"
