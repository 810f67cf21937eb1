"""The shipped environments keep to what any other must. Their audit runs in `.ci/run`."""

import dataclasses
import json
import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace

from triage_gym_sdk.checking.golden import check_golden
from triage_gym_sdk.labels import Pay
from triage_gym_sdk.seeds import Seeds
from triage_gym_sdk.testing import Conformance
from triage_server.environments.common.rubrics import Rubric
from triage_server.environments.it_triage.strict import RESOLUTIONS
from triage_server.environments.smart_inbox import graders
from triage_server.environments.smart_inbox.generator import InboxGenerator
from triage_server.installed.registry import ENVIRONMENTS
from triage_server.installed.seed_files import seeds_of
from triage_server.runtime.shipped import SEED_DIR

GOLDEN = Path(__file__).parent / "golden"
INBOX = ENVIRONMENTS["smart-inbox"]


@pytest.mark.filterwarnings("error:Recorded")
class TestShipped(Conformance):
    test_the_audit_passes = None

    @property
    def seeds(self):
        return seeds_of(self.environment)

    @pytest.fixture(autouse=True, params=ENVIRONMENTS)
    def each(self, request):
        self.environment = ENVIRONMENTS[request.param]
        self.golden = GOLDEN / f"{request.param}.json"


@pytest.fixture
def golden(tmp_path):
    return Path(shutil.copy(GOLDEN / "smart-inbox.json", tmp_path))


def test_a_changed_reward_fails_until_it_has_a_new_version(golden, monkeypatch):
    monkeypatch.setitem(graders.PAY, "action", Pay(right=2.5, wrong=-1))
    faults, _ = check_golden(seeds_of(INBOX), golden)
    assert "raise the version of published" in faults[0]
    monkeypatch.setattr(INBOX.rules, "profiles", {"published": 2, "strict": 1})
    faults, recorded = check_golden(seeds_of(INBOX), golden)
    assert (faults, len(recorded)) == ([], 6)
    assert set(recorded) <= json.loads(golden.read_text()).keys()


@pytest.fixture
def edited(tmp_path):
    """The seed files, with a common word changed throughout."""
    shutil.copytree(SEED_DIR / "smart-inbox", tmp_path / "smart-inbox")
    for file in tmp_path.glob("smart-inbox/*/*.toml"):
        file.write_text(file.read_text().replace(" the ", " that "))
    return Seeds(INBOX, tmp_path)


def test_an_edit_to_the_seed_files_does_not_hide_a_changed_reward(golden, edited, monkeypatch):
    before = golden.read_bytes()
    monkeypatch.setitem(graders.PAY, "action", Pay(right=2.5, wrong=-1))
    faults, _ = check_golden(edited, golden)
    assert "raise the version of published" in faults[0]
    assert golden.read_bytes() == before


def test_an_edit_to_the_seed_files_alone_is_recorded_and_guarded_anew(golden, edited, monkeypatch):
    faults, recorded = check_golden(edited, golden)
    assert (faults, bool(recorded)) == ([], True)
    assert check_golden(edited, golden) == ([], [])
    monkeypatch.setitem(graders.PAY, "action", Pay(right=2.5, wrong=-1))
    assert "raise the version of published" in check_golden(edited, golden)[0][0]


def test_a_changed_rubric_fails(tmp_path, monkeypatch):
    golden = Path(shutil.copy(GOLDEN / "it-triage.json", tmp_path))
    monkeypatch.setitem(RESOLUTIONS.by_problem, "spent_lamp", Rubric(["Draw the blinds."]))
    faults, _ = check_golden(seeds_of(ENVIRONMENTS["it-triage"]), golden)
    assert "raise the version of judged" in faults[0]


def test_a_changed_prompt_fails(golden, monkeypatch):
    monkeypatch.setattr(INBOX.presentation, "prompt", INBOX.presentation.prompt + " Please.")
    faults, _ = check_golden(seeds_of(INBOX), golden)
    assert faults and all("raise Presentation.version" in fault for fault in faults)


def test_a_generator_that_changes_far_from_its_first_items_fails(golden):
    class Drifted(InboxGenerator):
        def item(self, slot):
            item = super().item(slot)
            return replace(item, title="Hello") if slot.position % 50 == 49 else item

    generators = {**INBOX.data.generators, "builtin": Drifted}
    drifted = dataclasses.replace(INBOX, data=replace(INBOX.data, generators=generators))
    assert "raise Data.version" in check_golden(seeds_of(drifted), golden)[0][0]
