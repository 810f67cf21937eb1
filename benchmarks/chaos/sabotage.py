"""`triage-gym` with its durability broken on purpose, to show that the harness notices."""

import os

from triage_server.cli.main import main
from triage_server.repositories import database
from triage_server.services.play import environment_service

if os.environ["SABOTAGE"] == "async-commit":
    database._DURABLE = "SET synchronous_commit = off;"
else:
    advance = environment_service.advance
    environment_service.advance = lambda *call: advance(*call[:3], None, call[4])

main()
