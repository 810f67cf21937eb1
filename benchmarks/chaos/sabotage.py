"""`triage-gym` with its durability broken on purpose, to show that the harness notices."""

import os

from app.cli.main import main
from app.repositories import database
from app.services.play import environment_service

if os.environ["SABOTAGE"] == "async-commit":
    database._DURABLE = "SET synchronous_commit = off;"
else:
    advance = environment_service.advance
    environment_service.advance = lambda episode, step, _, judged: advance(
        episode, step, None, judged
    )

main()
