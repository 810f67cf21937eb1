"""The shipped environments keep to what any other must. Their audit runs in `.ci/run`."""

import dataclasses
import json
import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace

from triage_gym_sdk.labels import Pay
from triage_gym_sdk.testing import Conformance
from triage_server.environments.smart_inbox import graders
from triage_server.environments.smart_inbox.generator import InboxGenerator
from triage_server.installed.registry import ENVIRONMENTS
from triage_server.services.audit.golden import check_golden

GOLDEN = Path(__file__).parent / "golden"
INBOX = ENVIRONMENTS["smart-inbox"]


@pytest.mark.filterwarnings("error:Recorded")
class TestShipped(Conformance):
    test_the_audit_passes = None

    @pytest.fixture(autouse=True, params=ENVIRONMENTS)
    def each(self, request):
        self.environment = ENVIRONMENTS[request.param]
        self.golden = GOLDEN / f"{request.param}.json"


@pytest.fixture
def golden(tmp_path):
    return Path(shutil.copy(GOLDEN / "smart-inbox.json", tmp_path))


def test_a_changed_reward_fails_until_it_has_a_new_version(golden, monkeypatch):
    monkeypatch.setitem(graders.PAY, "action", Pay(right=2.5, wrong=-1))
    faults, _ = check_golden(INBOX, golden)
    assert "raise the version of published" in faults[0]
    monkeypatch.setattr(INBOX.rules, "profiles", {"published": 2, "strict": 1})
    faults, recorded = check_golden(INBOX, golden)
    assert (faults, len(recorded)) == ([], 4)
    assert set(recorded) <= json.loads(golden.read_text()).keys()


def test_a_changed_prompt_fails(golden, monkeypatch):
    monkeypatch.setattr(INBOX.presentation, "prompt", INBOX.presentation.prompt + " Please.")
    faults, _ = check_golden(INBOX, golden)
    assert faults and all("raise Presentation.version" in fault for fault in faults)


def test_a_generator_that_changes_far_from_its_first_items_fails(golden):
    class Drifted(InboxGenerator):
        def item(self, slot):
            item = super().item(slot)
            return replace(item, title="Hello") if slot.position % 50 == 49 else item

    generators = {**INBOX.data.generators, "builtin": Drifted}
    drifted = dataclasses.replace(INBOX, data=replace(INBOX.data, generators=generators))
    assert "raise Data.version" in check_golden(drifted, golden)[0][0]
