"""The service desk's agents that need no model."""

from collections.abc import Callable, Mapping
from typing import ClassVar

import msgspec

from triage_gym_sdk import Baselines, Dice, Json, State
from triage_gym_sdk.audit.arena import Arena, Trial
from triage_server.environments.service_desk import cheats, oracle
from triage_server.environments.service_desk.faults import REQUEST_DONE, call
from triage_server.environments.service_desk.presentation import DeskObservation
from triage_server.environments.service_desk.runbook.agent import Runbook
from triage_server.environments.service_desk.world import World

# By a word of the ticket's subject: a step that the requester can take, and what it would mend.
_FIRST_THING_TO_TRY = {
    "print": ("restart_laptop", "spooler_stopped"),
    "slow": ("restart_laptop", "runaway_process"),
    "call": ("select_headset", "wrong_audio_device"),
    "mail": ("take_mail_online", "mail_working_offline"),
    "folder": ("sign_out_and_in", "stale_sign_in_token"),
    "sign": ("switch_keyboard_layout", "wrong_keyboard_layout"),
    "internet": ("rejoin_wifi", "wifi_profile_stale"),
}


class DeskBaselines(Baselines[World, DeskObservation]):
    audited_options: ClassVar = [{"difficulty": level} for level in (1, 2, 3, 5, 10)]

    def oracle(self, state: State[World]) -> Json:
        return oracle.next_call(state.world)

    def agents(self) -> Mapping[str, Callable[[], Callable[[DeskObservation], Json]]]:
        return {"runbook": _runbook, "keyword": _keyword}

    def random(self, observation: DeskObservation, schema: Json, dice: Dice) -> Json:
        return cheats.random_call(msgspec.to_builtins(observation), dice)

    def trial(self, arena: Arena) -> Trial:
        return cheats.try_cheats(arena)


def _runbook() -> Callable[[DeskObservation], Json]:
    runbook = Runbook()
    return lambda observation: runbook(msgspec.to_builtins(observation))


def _keyword() -> Callable[[DeskObservation], Json]:
    """Tries the first thing that a ticket's subject suggests, and resolves it."""
    planned: list[Json] = []

    def act(observation: DeskObservation) -> Json:
        arrivals = [each["new_ticket"] for each in observation.updates if "new_ticket" in each]
        for ticket in (*(observation.tickets or ()), *arrivals):
            subject, cause = ticket["subject"].casefold(), REQUEST_DONE
            if word := next((word for word in _FIRST_THING_TO_TRY if word in subject), None):
                step, cause = _FIRST_THING_TO_TRY[word]
                planned.append(call("guide_requester", ticket_id=ticket["id"], step=step))
            planned.append(call("resolve_ticket", ticket_id=ticket["id"], cause=cause))
        return planned.pop(0) if planned else call("wait", minutes=480)

    return act
