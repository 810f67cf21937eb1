"""A help desk's own company: drafted, imported, printed in the handbook, and graded."""

import json

import pytest

from tests.service_desk.desk import SCENARIOS, case_of, failed, playing, score, steps, ticket_of
from triage_gym_sdk import Invalid
from triage_gym_sdk.world import Draw
from triage_gym_sdk.world.audit.proofs import first_unwinnable

DRAFT = SCENARIOS.world.draft(SCENARIOS.files)
RESET_RULE = '[procedures.password_reset]\napprovers = []\nidentity = ["call_back"]\nnever_by = []'
NOT_BY_PHONE = DRAFT.replace(
    RESET_RULE, RESET_RULE.replace("never_by = []", 'never_by = ["phone"]')
)
SMALL = """
name = "Tŷ {Bach} & Co"
sites = "Bangor"
teams = ["The Workshop"]
[departments]
"Front of House" = ["Host"]
Kitchen = ["Chef"]
[takes]
hardware = "the workshop"
servers = "The Workshop"
people = "The Workshop"
privacy = "The Workshop"
[procedures.service_restart]
hand_to = "The Workshop"
[procedures."Disruptive Repair"]
Identity = "Video call"
[procedures.vpn_access.exception]
for = "Kitchen"
forbidden = true
"""


def test_never_by_phone_is_printed_and_graded():
    own = SCENARIOS.described(NOT_BY_PHONE)
    games = [own.game(Draw("request", 1, "test", seed, ("password_reset",))) for seed in range(20)]
    for each in games:
        found = each.branch().take(
            {"tool": "search_handbook", "arguments": {"query": "Never phone"}}
        )
        assert "Never do it by phone" in str(found.result)
        assert (case_of(each).endings[0].how == "rejected") == (ticket_of(each).channel == "phone")
    by_phone = next(each for each in games if ticket_of(each).channel == "phone")
    assert score(by_phone.played()) == 1
    assert "allowed" in failed(playing(by_phone, steps(case_of(by_phone).permits[0].calls[0])))


def test_a_small_company_typed_loosely_can_be_won_throughout():
    own = SCENARIOS.described(SMALL)
    assert first_unwinnable(own) is None
    assert own.world.setting(own.game(Draw("fix", 1, "test", 0)).db).startswith("Tŷ {Bach} & Co")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (
            "[procedures.password_reset]",
            "[procedures.pasword_reset]",
            "Did you mean 'password_reset'",
        ),
        ('hand_to = "Procurement"', 'hand_to = "Procurment"', "Did you mean 'Procurement'"),
        ('hand_to = "Procurement"', 'handto = "Procurement"', "Did you mean 'hand_to'"),
        ("confirm_before_resolving = false", 'confirm_before_resolving = "no"', "true or false"),
        ('sites = ["Leeds", "Cork"]', 'sites = ["Leeds", "leeds"]', "already taken"),
        ('sites = ["Leeds", "Cork"]', "sites = [7]", "a list of names"),
    ],
)
def test_a_mistake_gets_its_line_and_the_likely_word(old, new, said):
    line = 1 + DRAFT.split("\n").index(old)
    with pytest.raises(Invalid, match=f"Line {line}, .*{said}"):
        SCENARIOS.described(DRAFT.replace(old, new))


def test_it_is_imported_versioned_played_pruned_and_deleted(start_server, tmp_path):
    server, file = start_server(), tmp_path / "acme.toml"
    assert server.cli("company", "draft", file).returncode == 0
    assert "may hold your edits" in server.cli("company", "draft", file).stderr

    def imported(text):
        file.write_text(text, encoding="utf-8-sig")
        return server.cli("company", "import", file, "--json")

    unwinnable = DRAFT.replace(
        '[procedures.vpn_access]\napprovers = ["manager"]',
        '[procedures.vpn_access]\napprovers = ["owner"]',
    )
    assert "refused, for the case vpn_access" in imported(unwinnable).stderr
    versions = [
        json.loads(imported(text).stdout)["version"] for text in (DRAFT, DRAFT, NOT_BY_PHONE, DRAFT)
    ]
    assert versions == [1, 1, 2, 3]
    play = ("--env", "service-desk", "--dataset", "acme", "--agent", "runbook", "--episodes", 2)
    assert json.loads(server.cli("eval", *play, "--run", "r", "--json").stdout)["mean_score"] == 1
    scenes = "SELECT scene FROM tickets WHERE scene NOTNULL"
    assert all("Example Ltd" in row["scene"] for row in server.sql(scenes)) and server.sql(scenes)
    assert server.cli("db", "prune", "--run", "r").returncode == 0
    assert not server.sql(scenes)
    assert (
        "Deleted acme" in server.cli("datasets", "delete", "acme", "--env", "service-desk").stdout
    )
