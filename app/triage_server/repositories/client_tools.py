"""Runs psql, pg_dump and pg_restore, from the same build as the embedded Postgres."""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote, urlsplit

from triage_server.inputs.errors import Conflict, Invalid
from triage_server.repositories import archives
from triage_server.repositories.address import with_login
from triage_server.repositories.embedded.binaries import postgres_bin
from triage_server.repositories.schema import Home


class ClientTools:
    def __init__(self, url: str, cache_dir: Path) -> None:
        self._bin = postgres_bin(cache_dir)
        # The password goes in a variable, since anyone on the machine can read a command line.
        self._target = f"--dbname={with_login(url, None)}"
        password = urlsplit(url).password
        self._variables = os.environ | ({"PGPASSWORD": unquote(password)} if password else {})

    def shell(self, arguments: Sequence[str]) -> int:
        return subprocess.call([self._bin / "psql", self._target, *arguments], env=self._variables)

    def dump(self, file: Path, home: Home) -> None:
        """One consistent snapshot, without the secrets. The file appears whole or not at all."""
        ours = [f"--schema={home.schema}", "--schema=analytics"]
        ours += [f"--exclude-table={name}" for name in home.neighbours]
        ours += [f"--exclude-table-data={home.schema}.secrets"]
        with tempfile.TemporaryDirectory(dir=file.parent) as folder:
            draft = Path(folder) / "dump"
            self._run("pg_dump", self._target, "-Fc", *ours, f"--file={draft}")
            draft.chmod(0o600)
            draft.replace(file)

    def restore(self, file: Path, home: Home) -> None:
        contents = self._run("pg_restore", "--list", str(file))
        if (schema := archives.schema_in(contents)) is None:
            raise Invalid(f"{file} is not a Triage Gym backup.")
        with tempfile.NamedTemporaryFile("w") as entries:
            entries.write(archives.our_entries(contents, schema))
            entries.flush()
            flags = ["--no-owner", "--no-acl", "--file=-", f"--use-list={entries.name}"]
            self._load([f"{self._bin}/pg_restore", *flags, str(file)], schema, home.schema)

    def _load(self, render: list[str], its_schema: str, our_schema: str) -> None:
        """Drop ours and load the script in one transaction, so that a failure changes nothing."""
        load = [f"{self._bin}/psql", self._target, "-Xq", "-vON_ERROR_STOP=1", f"-o{os.devnull}"]
        pipe = subprocess.PIPE
        with (
            subprocess.Popen(render, stdout=pipe, stderr=pipe) as source,
            subprocess.Popen(load, stdin=pipe, stderr=pipe, env=self._variables) as psql,
        ):
            assert source.stdout and source.stderr and psql.stdin
            try:
                start = "BEGIN; SET client_min_messages = error;"
                psql.stdin.write(
                    (start + archives.TAKE_FOR_OURSELVES + archives.DROP_OURS).encode()
                )
                psql.stdin.writelines(archives.moved(source.stdout, its_schema, our_schema))
                if source.wait() == 0:
                    psql.stdin.write(b"COMMIT;\n")
            except BrokenPipeError:
                source.kill()
            problems = psql.communicate()[1]
            if archives.IS_IN_USE.encode() in problems:
                raise Conflict(
                    "A server or another command is using this database. Stop it, then restore."
                )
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
