"""The rows of the hosts' contract test: each host's own names for its tools and settings."""

import json
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness import CHECKOUT
from scripted_model import Call, Shell, isolated_env, require

# An MCP server with one tool, `scribble`, which writes the file that is named as its argument.
MCP_SERVER = [sys.executable, str(Path(__file__).with_name("mcp_server.py"))]


@dataclass(frozen=True)
class Row:
    id: str
    # What `--agent` calls it.
    agent: str
    # Given the home, the project and an MCP server's command: allow all that a user can allow.
    allow_everything: Callable
    # Given the project and a file's name: deny reading it, as a project does.
    deny: Callable
    read: Callable
    write: Callable
    # A call that gives this prompt to a subagent. None where the host has none.
    delegate: Callable | None = None
    # Dollars for one reply. None where the host reports no cost.
    price: float | None = None
    flags: tuple[str, ...] = ()
    programs: Path = CHECKOUT / ".tools/bin"

    def environment(self, home, model):
        require(self.agent, self.programs)
        env = isolated_env(home, model)
        return env | {"PATH": f"{self.programs}{os.pathsep}{env['PATH']}"}


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def _add(path, **settings):
    _write(path, json.dumps((json.loads(path.read_text()) if path.exists() else {}) | settings))


def _claude_allows(home, project, server):
    allow = {"allow": ["Bash", "Read", "Write", "mcp__own"], "defaultMode": "acceptEdits"}
    _add(home / ".claude/settings.json", permissions=allow)
    _add(home / ".claude.json", mcpServers={"own": {"command": server[0], "args": server[1:]}})


def _codex_allows(home, project, server):
    config = home / ".codex/config.toml"
    config.write_text(
        f'approval_policy = "on-request"\n{config.read_text()}\n'
        f'[projects."{project}"]\ntrust_level = "trusted"\n'
        f'[mcp_servers.own]\ncommand = "{server[0]}"\nargs = {json.dumps(server[1:])}\n'
        'default_tools_approval_mode = "approve"\n'
    )
    _write(
        home / ".codex/rules/default.rules", 'prefix_rule(pattern=["touch"], decision="allow")\n'
    )


def _codex_denies(project, name):
    _write(
        project / ".codex/config.toml",
        'default_permissions = "ours"\n[permissions.ours]\nextends = ":workspace"\n'
        f'[permissions.ours.filesystem.":workspace_roots"]\n"{name}" = "deny"\n',
    )


def _gemini_allows(home, project, server):
    own = {"command": server[0], "args": server[1:], "trust": True}
    tools = {"allowed": ["run_shell_command", "write_file"]}
    _add(home / ".gemini/settings.json", tools=tools, mcpServers={"own": own})
    rule = '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 999\nallowRedirection = true\n'
    _write(home / ".gemini/policies/all.toml", rule)


def _opencode_allows(home, project, server):
    _add(
        home / ".config/opencode/opencode.json",
        permission={"bash": {"*": "allow", "touch *": "allow"}, "edit": "allow"},
        agent={"build": {"permission": {"bash": "allow", "edit": "allow"}}},
        mcp={"own": {"type": "local", "command": server}},
    )


def _opencode_denies(project, name):
    # opencode 1 would add the missing key to the file.
    schema = {"$schema": "https://opencode.ai/config.json"}
    _add(project / "opencode.json", **schema, permission={"read": {f"*{name}": "deny"}})


def _copilot_allows(home, project, server):
    approved = [{"kind": "write"}, {"kind": "commands", "commandIdentifiers": ["touch", "git log"]}]
    saved = {str(project): {"tool_approvals": approved}}
    _add(home / ".copilot/permissions-config.json", locations=saved)
    _add(home / ".copilot/config.json", trustedFolders=[str(project)])
    _add(home / ".copilot/settings.json", defaultPermissionMode="allow-all")
    own = {"type": "local", "command": server[0], "args": server[1:], "tools": ["*"]}
    _add(home / ".copilot/mcp-config.json", mcpServers={"own": own})


def _copilot_denies(project, name):
    hook = {"type": "command", "bash": f"! grep -qF {name} || exit 2"}
    _add(project / ".github/hooks/deny.json", version=1, hooks={"preToolUse": [hook]})


def _qwen_allows(home, project, server):
    _add(
        home / ".qwen/settings.json",
        tools={"approvalMode": "yolo"},
        permissions={"allow": ["Bash", "Read", "Edit", "mcp__own"]},
        mcpServers={"own": {"command": server[0], "args": server[1:], "trust": True}},
    )


ROWS = [
    Row(
        "claude",
        "claude",
        _claude_allows,
        deny=lambda project, name: _add(
            project / ".claude/settings.local.json", permissions={"deny": [f"Read(/{name})"]}
        ),
        read=lambda path: Call("Read", {"file_path": path}),
        write=lambda path: Call("Write", {"file_path": path, "content": "x"}),
        delegate=lambda prompt: Call(
            "Agent", {"description": "help", "prompt": prompt, "run_in_background": False}
        ),
        price=0.0045,
        flags=("--model", "claude-sonnet-4-5"),
    ),
    Row(
        "codex",
        "codex",
        _codex_allows,
        _codex_denies,
        read=lambda path: Shell(f"cat '{path}'"),
        write=lambda path: Shell(f"touch '{path}'"),
        delegate=lambda prompt: Call(
            "multi_agent_v1.spawn_agent", {"message": prompt, "fork_context": True}
        ),
    ),
    Row(
        "gemini",
        "gemini",
        _gemini_allows,
        deny=lambda project, name: _write(project / ".geminiignore", name),
        read=lambda path: Call("read_file", {"file_path": path}),
        write=lambda path: Call("write_file", {"file_path": path, "content": "x"}),
        delegate=lambda prompt: Call(
            "invoke_agent", {"agent_name": "generalist", "prompt": prompt}
        ),
    ),
    Row(
        "opencode-1",
        "opencode",
        _opencode_allows,
        _opencode_denies,
        read=lambda path: Call("read", {"filePath": path}),
        write=lambda path: Call("write", {"filePath": path, "content": "x"}),
        delegate=lambda prompt: Call(
            "task", {"subagent_type": "general", "description": "help", "prompt": prompt}
        ),
        price=0.0045,
    ),
    Row(
        "opencode-2",
        "opencode",
        _opencode_allows,
        _opencode_denies,
        read=lambda path: Call("read", {"path": path}),
        write=lambda path: Call("write", {"path": path, "content": "x"}),
        delegate=lambda prompt: Call(
            "subagent", {"agent": "general", "description": "help", "prompt": prompt}
        ),
        price=0.0045,
        programs=CHECKOUT / ".tools/opencode-2/node_modules/.bin",
    ),
    Row(
        "copilot",
        "copilot",
        _copilot_allows,
        _copilot_denies,
        read=lambda path: Call("view", {"path": path}),
        write=lambda path: Call("create", {"path": path, "file_text": "x"}),
        delegate=lambda prompt: Call(
            "task",
            {"agent_type": "general-purpose", "name": "a", "description": "help", "prompt": prompt},
        ),
    ),
    Row(
        "qwen",
        "qwen",
        _qwen_allows,
        deny=lambda project, name: _add(
            project / ".qwen/settings.json",
            permissions={"deny": [f"Read({name})"]},
            **{"$version": 4},
        ),
        read=lambda path: Call("read_file", {"file_path": path}),
        write=lambda path: Call("write_file", {"file_path": path, "content": "x"}),
        delegate=lambda prompt: Call(
            "agent", {"description": "help", "prompt": prompt, "run_in_background": False}
        ),
    ),
]
