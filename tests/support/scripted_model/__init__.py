"""A scripted model on loopback, and an environment in which the real agent CLIs talk only to it.

require("claude")
with ScriptedModel([Shell("echo hi"), Say("Done.")]) as model:
    env = isolated_env(tmp_path / "home", model)
    subprocess.run(["claude", "-p", "--allowedTools", "Bash"], input=b"Go", env=env)
assert "hi" in model.requests[-1].tool_output
"""

from scripted_model.isolation import isolated_env, require
from scripted_model.script import Call, Refuse, Request, Say, Shell
from scripted_model.server import ScriptedModel

__all__ = ["Call", "Refuse", "Request", "Say", "ScriptedModel", "Shell", "isolated_env", "require"]
