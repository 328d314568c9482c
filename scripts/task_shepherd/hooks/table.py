"""The hooks as Claude Code's settings and the plugin's `hooks/hooks.json` list them."""

from pathlib import Path

FILTER = Path(__file__).with_name("filter.sh")

# By the host's event: our name for it, and its matcher.
_EVENTS = {
    "PreToolUse": ("pre-tool-use", "Bash|Monitor|Edit|MultiEdit|Write|NotebookEdit"),
    "SessionStart": ("session-start", "compact|resume"),
    "Stop": ("stop", ""),
}


def hook_groups(run_filter: str, shepherd: str) -> dict[str, dict[str, object]]:
    """One group for each event. Both arguments are shell."""
    return {
        event: {
            **({"matcher": matcher} if matcher else {}),
            "hooks": [{"type": "command", "command": f"{run_filter} {name} {shepherd}"}],
        }
        for event, (name, matcher) in _EVENTS.items()
    }
