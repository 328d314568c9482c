"""Runs `shepherd` in the test's own process, through the same entry point as the real command.

Starting Python costs ten times what most commands do. So a command is lent what a new process
would have (arguments, folder, environment, standard streams, empty caches), and all is put back.
"""

import os
import signal
import sys
import tempfile
from contextlib import ExitStack, chdir, contextmanager
from functools import lru_cache
from subprocess import CompletedProcess, TimeoutExpired
from unittest import mock

from task_shepherd.cli import main

# These hold only what is shipped in the package, which no test changes.
_KEPT_CACHES = ("bundled_schema", "blocks_in")


class _Overdue(BaseException):
    """Not an `Exception`, which the command would report as its own bug."""


def run(argv, cwd, stdin, env, timeout):
    """Like `subprocess.run` with captured text. Only the main thread can call it."""
    for cache in _caches(len(sys.modules)):
        cache.cache_clear()
    with ExitStack() as stack:
        files = [stack.enter_context(tempfile.TemporaryFile()) for _ in range(3)]
        files[0].write(stdin.encode())
        files[0].seek(0)
        try:
            with _signals(timeout), _environment(env), chdir(cwd), _streams(files):
                code = _exit_code(argv)
        except _Overdue:
            raise TimeoutExpired(argv, timeout, *map(_text, files[1:])) from None
        return CompletedProcess(argv, code, *map(_text, files[1:]))


def _exit_code(argv):
    with mock.patch.object(sys, "argv", argv):
        try:
            main()
        except SystemExit as ending:
            return ending.code or 0
    raise AssertionError("`main` returned")


def _text(file):
    file.seek(0)
    return file.read().decode()


@lru_cache(maxsize=1)
def _caches(_modules_loaded):
    return {
        value
        for name, module in list(sys.modules.items())
        if name.startswith("task_shepherd.")
        for value in vars(module).values()
        if hasattr(value, "cache_clear") and value.__name__ not in _KEPT_CACHES
    }


@contextmanager
def _signals(timeout):
    def overdue(_number, _frame):
        raise _Overdue

    numbers = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGALRM)
    handlers = {number: signal.getsignal(number) for number in numbers}
    signal.signal(signal.SIGALRM, overdue)
    signal.alarm(timeout)
    try:
        yield
    finally:
        signal.alarm(0)
        for number, handler in handlers.items():
            signal.signal(number, handler)


@contextmanager
def _environment(env):
    before = dict(os.environ)
    # `tempfile` remembers the TMPDIR that it saw first.
    with mock.patch.object(tempfile, "tempdir", None):
        try:
            if env is not None:
                _set_environment({name: os.fspath(value) for name, value in env.items()})
            yield
        finally:
            _set_environment(before)


def _set_environment(env):
    now = dict(os.environ)
    for name in now.keys() - env.keys():
        del os.environ[name]
    os.environ.update(env.items() - now.items())


@contextmanager
def _streams(files):
    """Replaces the descriptors as well as `sys.std*`, since child processes inherit those."""
    with ExitStack() as stack:
        for number, name in enumerate(("stdin", "stdout", "stderr")):
            saved = os.dup(number)
            stack.callback(os.close, saved)
            stack.callback(os.dup2, saved, number)
            os.dup2(files[number].fileno(), number)
            mode = "w" if number else "r"
            stream = stack.enter_context(open(number, mode, encoding="utf-8", closefd=False))
            stack.enter_context(mock.patch.object(sys, name, stream))
        yield
