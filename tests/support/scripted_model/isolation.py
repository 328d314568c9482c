"""An environment with none of this machine's settings or credentials."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from harness import CHECKOUT

KEY = "made-up-key-for-the-scripted-model"
_TOOLS = CHECKOUT / ".tools" / "bin"


def require(command, folder=_TOOLS):
    """The path of an agent CLI. Skips the test where the pinned one is not installed."""
    found = shutil.which(command, path=folder)
    if not found or not shutil.which("node"):
        pytest.skip(f"needs Node.js and the pinned `{command}`: see .ci/install/")
    return found


def isolated_env(home, model):
    """The whole environment for a CLI whose only server is `model`. Fills the new `home`."""
    home.mkdir(parents=True, exist_ok=True)
    programs = [Path(sys.executable), *map(shutil.which, ("node", "git"))]
    folders = [_TOOLS, *(Path(program).parent for program in programs), "/usr/bin", "/bin"]
    return {
        "HOME": str(home),
        "PATH": os.pathsep.join(map(str, folders)),
        "LANG": "C.UTF-8",
        "SHELL": "/bin/bash",
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_AUTHOR_NAME": "Test",
        "GIT_AUTHOR_EMAIL": "test@example.invalid",
        "GIT_COMMITTER_NAME": "Test",
        "GIT_COMMITTER_EMAIL": "test@example.invalid",
        # Whatever a CLI would still fetch ends at the scripted server, which passes nothing on.
        "HTTPS_PROXY": model.url,
        "NO_PROXY": "127.0.0.1",
        **_claude(model.url),
        **_codex(home, model.url),
        **_gemini(home, model.url),
        **_opencode(home, model.url),
        **_copilot(model.url),
        **_qwen(home, model.url),
    }


def _claude(url):
    return {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_ERROR_REPORTING": "1",
        "DISABLE_TELEMETRY": "1",
    }


def _codex(home, url):
    _write(
        home / ".codex" / "config.toml",
        f"""\
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.shell_snapshot = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_MODEL_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
""",
    )
    return {"SCRIPTED_MODEL_KEY": KEY}


def _gemini(home, url):
    settings = {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "model": {"name": "gemini-2.5-flash"},
        "privacy": {"usageStatisticsEnabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "telemetry": {"enabled": False},
    }
    _write(home / ".gemini" / "settings.json", json.dumps(settings))
    # Half of a short run would go on optimising its shell parser, which is WebAssembly.
    _write(home / "v8.cjs", 'require("node:v8").setFlagsFromString("--liftoff-only");')
    return {
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_API_KEY": KEY,
        # Otherwise it starts itself a second time to raise its memory limit.
        "GEMINI_CLI_NO_RELAUNCH": "true",
        "NODE_OPTIONS": f'--max-semi-space-size=64 --require "{home / "v8.cjs"}"',
    }


def _opencode(home, url):
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": KEY},
        "models": {"scripted": {"cost": {"input": 3, "output": 15}}},
    }
    config = {
        "autoupdate": False,
        "share": "disabled",
        "enabled_providers": ["scripted"],
        "model": "scripted/scripted",
        "provider": {"scripted": provider},
    }
    _write(home / ".config" / "opencode" / "opencode.json", json.dumps(config))
    return {
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
        "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        # A run is over before the last tier of compiling, or giving memory back, could pay.
        "BUN_JSC_useFTLJIT": "0",
        "BUN_JSC_useOMGJIT": "0",
        "MIMALLOC_PURGE_DELAY": "-1",
        # It installs its plugin library at every start.
        "npm_config_offline": "true",
        "npm_config_registry": url,
    }


def _copilot(url):
    return {
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
        "COPILOT_MODEL": "scripted",
        # It unpacks itself there, which takes longer than a run.
        "COPILOT_CACHE_HOME": str(CHECKOUT / ".tools/cache/copilot"),
    }


def _qwen(home, url):
    settings = {
        "general": {"enableAutoUpdate": False},
        "model": {"name": "scripted", "generationConfig": {"maxRetries": 0}},
        "privacy": {"usageStatisticsEnabled": False},
        "security": {"auth": {"selectedType": "openai", "apiKey": KEY, "baseUrl": f"{url}/v1"}},
        "telemetry": {"enabled": False},
    }
    _write(home / ".qwen" / "settings.json", json.dumps(settings))
    return {}


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
