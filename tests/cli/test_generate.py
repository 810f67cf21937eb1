import json


def test_a_seed_writes_the_same_labelled_emails(server, tmp_path):
    server.cli("generate", "--count", 30, "--seed", 1, "--output", tmp_path / "emails.json")
    emails = json.loads((tmp_path / "emails.json").read_text())
    assert len({email["id"] for email in emails}) == 30
    assert {"subject", "body", "category", "urgency", "action"} <= emails[0].keys()
    assert json.loads(server.cli("generate", "-n", 30, "--seed", 1).stdout) == emails
    assert json.loads(server.cli("generate", "-n", 30, "--seed", 2).stdout) != emails


def test_a_listed_dataset_is_not_generated(server):
    result = server.cli("generate", "--env", "it-triage", "--dataset", "builtin")
    assert "can't generate 'builtin'" in result.stderr
