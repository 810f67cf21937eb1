from triage_server.cli.main import main

main(prog_name="triage-gym")
