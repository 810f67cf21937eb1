"""Runs `triage-gym` in a fork of a process that has done its imports, which take two seconds.

A fork has its own variables, signals, output and exit code, so it can be killed as a server is.
"""

import multiprocessing
import os
import subprocess
import sys

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["harness.preloaded"])


def _run(arguments: list[str], env: dict[str, str], stdout: str, stderr: str) -> None:
    from triage_server.cli.main import main

    os.environ.clear()
    os.environ.update(env)
    for descriptor, path in ((1, stdout), (2, stderr)):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND), descriptor)
    sys.argv = ["triage-gym", *arguments]
    main(prog_name="triage-gym")


class Fork:
    """The part of `subprocess.Popen` that the harness uses. Output goes to the named files."""

    def __init__(self, arguments: list[str], env: dict[str, str], stdout: str, stderr: str) -> None:
        self._arguments = arguments
        self._process = _CONTEXT.Process(target=_run, args=(arguments, env, stdout, stderr))
        self._process.start()
        self.pid = self._process.pid

    def poll(self) -> int | None:
        return self._process.exitcode

    def wait(self, timeout: float | None = None) -> int:
        self._process.join(timeout)
        if self._process.exitcode is None:
            raise subprocess.TimeoutExpired(self._arguments, timeout)
        return self._process.exitcode

    def send_signal(self, how: int) -> None:
        if self.poll() is None:
            os.kill(self.pid, how)
