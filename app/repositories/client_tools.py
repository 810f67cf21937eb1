"""Runs psql, pg_dump and pg_restore, from the same build as the embedded Postgres."""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote, urlsplit

from app.errors import Invalid
from app.repositories.address import with_login
from app.repositories.embedded.binaries import postgres_bin


class ClientTools:
    def __init__(self, url: str, cache_dir: Path) -> None:
        self._bin = postgres_bin(cache_dir)
        # The password goes in a variable, since anyone on the machine can read a command line.
        self._target = f"--dbname={with_login(url, None)}"
        password = urlsplit(url).password
        self._variables = os.environ | ({"PGPASSWORD": unquote(password)} if password else {})

    def shell(self, arguments: Sequence[str]) -> int:
        return subprocess.call([self._bin / "psql", self._target, *arguments], env=self._variables)

    def dump(self, file: Path) -> None:
        """One consistent snapshot, without the secrets. The file appears whole or not at all."""
        with tempfile.TemporaryDirectory(dir=file.parent) as folder:
            draft = Path(folder) / "dump"
            self._run(
                "pg_dump", self._target, "-Fc", "--exclude-table-data=secrets", f"--file={draft}"
            )
            draft.chmod(0o600)
            draft.replace(file)

    def restore(self, file: Path, drop_first: str) -> None:
        """Run `drop_first` and load the dump in one transaction, so a failure changes nothing."""
        if " TABLE DATA public episodes " not in self._run("pg_restore", "--list", str(file)):
            raise Invalid(f"{file} is not a Triage Gym backup.")
        render = [f"{self._bin}/pg_restore", "--no-owner", "--no-acl", "--file=-", str(file)]
        load = [f"{self._bin}/psql", self._target, "-Xq", "-vON_ERROR_STOP=1", f"-o{os.devnull}"]
        pipe = subprocess.PIPE
        with (
            subprocess.Popen(render, stdout=pipe, stderr=pipe) as source,
            subprocess.Popen(load, stdin=pipe, stderr=pipe, env=self._variables) as psql,
        ):
            assert source.stdout and source.stderr and psql.stdin
            try:
                psql.stdin.write(f"BEGIN; SET client_min_messages = error; {drop_first}\n".encode())
                # pg_restore 18 writes this setting, which Postgres 15 and 16 don't know.
                psql.stdin.writelines(
                    line for line in source.stdout if line != b"SET transaction_timeout = 0;\n"
                )
                if source.wait() == 0:
                    psql.stdin.write(b"COMMIT;\n")
            except BrokenPipeError:
                source.kill()
            problems = psql.communicate()[1]
            if source.wait() or psql.returncode:
                cause = (source.stderr.read() or problems).decode(errors="replace").strip()
                raise Invalid(f"The restore failed, and nothing was changed: {cause}")

    def _run(self, program: str, *arguments: str) -> str:
        result = subprocess.run(
            [self._bin / program, *arguments], env=self._variables, capture_output=True, text=True
        )
        if result.returncode:
            raise Invalid(result.stderr.strip())
        return result.stdout
