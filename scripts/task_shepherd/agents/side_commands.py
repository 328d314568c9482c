"""How a host's own helper commands are run. They load the project's plugins, as the agent does."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar

from task_shepherd.system.git.confinement import Command

# For the turn that this thread takes: the sandbox, if its plan has one.
confining: ContextVar[Callable[[Command], AbstractContextManager[Command]]] = ContextVar(
    "confining", default=nullcontext
)
