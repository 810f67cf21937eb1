"""Tools that change an account or its mailbox."""

from typing import Literal

from msgspec.structs import replace

from triage_gym_sdk import Json
from triage_gym_sdk.values import quote
from triage_gym_sdk.world import Db, Ref, Refusal, TicketId, open_ticket, tool
from triage_server.environments.service_desk.events import group_is_refilled
from triage_server.environments.service_desk.laptops import ENTRY_KIND_OF
from triage_server.environments.service_desk.records import (
    MAIL_LICENCE,
    Resource,
    ResourceId,
    User,
    UserId,
)
from triage_server.environments.service_desk.tools.entries import (
    DONE,
    Value,
    act_on_entry,
    required,
    with_member,
)

AccountAction = Literal[
    "unlock",
    "enable",
    "disable",
    "extend_end_date",
    "allow_travel",
    "set_phone",
    "revoke_sessions",
    "end_session",
    "revoke_token",
]
MailboxAction = Literal[
    "enable_archive",
    "raise_quota",
    "allow_sending",
    "release_message",
    "remove_rule",
    "unblock_sender",
    "block_sender",
    "forward_to",
    "stop_forwarding",
    "add_delegate",
    "remove_delegate",
]
EXTENDED_DAYS, RAISED_QUOTA_GB = 90, 100
_REFILL_MINUTES = 30


def _user(db: Db, ticket_id: str, user_id: str) -> User:
    open_ticket(db, ticket_id)
    return db[User][user_id]


@tool("change", minutes=1)
def reset_password(db: Db, ticket_id: TicketId, user_id: UserId) -> Json:
    """Give an account a temporary password, in place of the one that it has."""
    db.update(_user(db, ticket_id, user_id), password_is_temporary=True, password_expires=90)
    return DONE


@tool("change", minutes=1)
def reset_mfa(db: Db, ticket_id: TicketId, user_id: UserId) -> Json:
    """Remove an account's second factor, so that a new one is registered at the next sign-in."""
    db.update(_user(db, ticket_id, user_id), second_factor="")
    return DONE


@tool("change", minutes=1)
def manage_account(
    db: Db, ticket_id: TicketId, user_id: UserId, action: AccountAction, value: Value = ""
) -> Json:
    """Change an account. `value` is the country, the number, or the id of a session or token."""
    user = _user(db, ticket_id, user_id)
    match action:
        case "unlock":
            db.update(user, locked=False)
        case "enable" | "disable":
            db.update(user, enabled=action == "enable")
        case "extend_end_date" if user.ends is not None:
            db.update(user, ends=EXTENDED_DAYS)
        case "allow_travel":
            country = required(value, action, "a country").title()
            db.update(user, countries=with_member(user.countries, country, True))
        case "set_phone":
            db.update(user, phone="".join(required(value, action, "the number").split()))
        case "revoke_sessions":
            sessions = {id_: each for id_, each in user.entries.items() if each.kind == "session"}
            ended = {id_: replace(each, state="ended", breaks="") for id_, each in sessions.items()}
            db.update(user, sessions_revoked=True, entries=user.entries | ended)
        case "end_session" | "revoke_token":
            act_on_entry(db, user, action, value)
    return DONE


@tool("change", minutes=1)
def change_group(
    db: Db,
    ticket_id: TicketId,
    user_id: UserId,
    group: ResourceId,
    action: Literal["add", "remove"],
) -> Json:
    """Add a person to a group, or remove them from it."""
    user, found = _user(db, ticket_id, user_id), db[Resource][group]
    if found.kind != "group":
        raise Refusal(f"{group} is not a group. get_resource shows its groups.", "bad_arguments")
    db.update(user, groups=with_member(user.groups, group, action == "add"))
    if found.filled_from:
        db.set_off(_REFILL_MINUTES, group_is_refilled(group))
    return DONE


@tool("change", minutes=1)
def change_licence(
    db: Db,
    ticket_id: TicketId,
    user_id: UserId,
    licence: Value,
    action: Literal["assign", "remove"],
) -> Json:
    """Give a person a licence, or take it back. `licence` is Mail, or an application's id."""
    user = _user(db, ticket_id, user_id)
    if licence.strip().casefold() == MAIL_LICENCE.casefold():
        licence = MAIL_LICENCE
    elif db[Resource][licence := Ref(Resource).find(db, licence)].kind != "application":
        raise Refusal(f"{quote(licence)} has no licence.", "bad_arguments")
    db.update(user, licences=with_member(user.licences, licence, action == "assign"))
    return DONE


@tool("change", minutes=1)
def manage_mailbox(
    db: Db, ticket_id: TicketId, user_id: UserId, action: MailboxAction, value: Value = ""
) -> Json:
    """Change this user's mailbox. `value` is a message's or rule's id, an address or a user."""
    user = _user(db, ticket_id, user_id)
    if action in ENTRY_KIND_OF:
        return act_on_entry(db, user, action, value)
    match action:
        case "enable_archive":
            db.update(user, mail_archive=True)
        case "raise_quota":
            db.update(user, mail_quota_gb=RAISED_QUOTA_GB)
        case "allow_sending":
            db.update(user, sending_blocked=False)
        case "block_sender" | "unblock_sender":
            address = required(value, action, "an address").casefold()
            blocked = with_member(user.blocked_senders, address, action == "block_sender")
            db.update(user, blocked_senders=blocked)
        case "forward_to":
            db.update(user, forward_to=required(value, action, "an address").casefold())
        case "stop_forwarding":
            db.update(user, forward_to="")
        case "add_delegate" | "remove_delegate":
            other = Ref(User).find(db, required(value, action, "a user"))
            delegates = with_member(user.mail_delegates, other, action == "add_delegate")
            db.update(user, mail_delegates=delegates)
    return DONE
