"""Every tool, and how a call of one is read from any JSON."""

import re
from difflib import get_close_matches

import msgspec

from triage_gym_sdk import Json, schema_of
from triage_gym_sdk.values import quote
from triage_server.environments.service_desk.deeds import Deed
from triage_server.environments.service_desk.tools import changes, lookups, people, queue
from triage_server.environments.service_desk.tools.base import Call, Refusal
from triage_server.environments.service_desk.world import World

TOOLS: dict[str, type[Call]] = {
    tool.name: tool
    for tool in (
        *(queue.ListTickets, queue.GetTicket, lookups.SearchHandbook, lookups.ReadArticle),
        *(lookups.ReproduceProblem, lookups.SearchDirectory, lookups.GetUser, lookups.GetDevice),
        *(lookups.GetMailbox, lookups.GetResource, lookups.ServiceStatus, lookups.ReadLogs),
        *(lookups.ListChanges, people.AskRequester, people.VerifyIdentity, people.RequestApproval),
        *(changes.GuideRequester, changes.RepairDevice, changes.ManageSoftware),
        *(changes.ResetPassword, changes.ResetMfa, changes.ManageAccount, changes.ChangeGroup),
        *(changes.ChangeLicence, changes.ManageMailbox, changes.RestartService),
        *(changes.SendRecoveryKey, queue.Wait),
        *(queue.ResolveTicket, queue.RejectTicket, queue.EscalateTicket),
    )
}
_CHOICES = {
    name: {
        key: each["enum"] for key, each in schema_of(tool)["properties"].items() if "enum" in each
    }
    for name, tool in TOOLS.items()
}


def action_of(call: Call) -> Json:
    return {"tool": call.name, "arguments": msgspec.to_builtins(call)}


def _spelt(value: object) -> str:
    return re.sub(r"[ -]", "_", value[:80].strip().casefold()) if isinstance(value, str) else ""


def tool_named(name: object) -> type[Call]:
    if name is None:
        raise Refusal("no_call", 'An action is {"tool": NAME, "arguments": {...}}.')
    if (tool := TOOLS.get(_spelt(name))) is None:
        likely = get_close_matches(_spelt(name), TOOLS, n=1)
        advice = f"Did you mean {likely[0]}?" if likely else f"The tools: {', '.join(TOOLS)}."
        raise Refusal("unknown_tool", f"There is no tool {quote(name)}. {advice}")
    return tool


def deed_of(world: World, action: Json) -> Deed:
    change = read_call(action)
    assert isinstance(change, changes.Changing)
    return change.deed(world)


def read_call(action: Json) -> Call:
    tool, arguments = tool_named(action.get("tool")), action.get("arguments")
    if not isinstance(arguments, dict | None):
        raise Refusal("bad_arguments", f"arguments must be a JSON object, not {quote(arguments)}.")
    given = {key: value for key, value in (arguments or {}).items() if value is not None}
    for key, choices in _CHOICES[tool.name].items():
        if key in given and given[key] not in choices:
            if _spelt(given[key]) not in choices:
                cause = f"{key} {quote(given[key])} is not one of: {', '.join(choices)}."
                raise Refusal("bad_arguments", cause)
            given[key] = _spelt(given[key])
    try:
        return msgspec.convert(given, tool, strict=False)
    except msgspec.ValidationError as error:
        takes = ", ".join(tool.__struct_fields__) or "nothing"
        cause = str(error)[:160].replace("`$.", "`")
        raise Refusal("bad_arguments", f"{cause}. {tool.name} takes: {takes}.") from None
