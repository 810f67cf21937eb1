"""What a reply to each customer must do, by a built-in id or a generated problem's name.

A rubric needs an answer to each thing that its message raises, and takes any sound one.
"""

from triage_gym_sdk import JUDGED, Item, Question, Setup, Verdicts, judged_credit
from triage_server.environments.common.prose.money import promises_money
from triage_server.environments.common.prose.questions import questions_on
from triage_server.environments.common.prose.reply_steps import CATALOGUE
from triage_server.environments.common.prose.rubric import Grader, Rubric
from triage_server.environments.common.prose.v1 import replies as v1

_SHIPPING = "send_tracking ask_photo return_label collect_item trace_parcel send_part"
_FIXING = "restart_device update_app reinstall_app update_firmware pair_again point_to_setting"
_BILLING = "send_invoice send_statement point_to_setting"

_SWAP_IT = Rubric("send_replacement return_label|collect_item", _SHIPPING)
_RENEW_THE_APP = Rubric("update_app|reinstall_app", f"{_FIXING} clear_cache")
_END_THE_PLAN = Rubric("refund cancel_plan", _BILLING)
_NEW_CARD = Rubric(
    "update_card retry_payment|pause_suspension|restore_service", f"{_BILLING} waive_fee"
)
_REISSUE = Rubric("send_invoice correct_details", _BILLING)
_FIND_THE_MONEY = Rubric("waive_fee trace_payment", f"{_BILLING} refund", "charge_more")
_RESET = Rubric("reset_link check_spam", "verify_identity correct_details")
_REDIRECT = Rubric("change_address send_tracking", "correct_details trace_parcel")
_REBOOK = Rubric("reschedule send_tracking", "change_address")
_COMPLAINT = Rubric("raise_complaint call_customer", "reschedule ask_photo offer_training")
_PRICES = Rubric("send_pricing", "change_plan point_to_setting suggest_alternative")
_ALERTS = Rubric("allow_notifications exempt_from_saver", _FIXING)
_THEIR_DATA = Rubric("export_data verify_identity", never="erase_everything")

_EMAILS = {
    "E001": Rubric("refund", _BILLING),
    "E002": Rubric("give_hours"),
    "E003": Rubric("update_app|reinstall_app|investigate", _FIXING),
    "E004": _SWAP_IT,
    "E005": Rubric(
        "stop_using collect_item|return_label|refund|send_replacement", _SHIPPING, "keep_using"
    ),
    "E006": Rubric("correct_details|send_invoice"),
    "E007": Rubric("restart_device|update_firmware call_customer|send_replacement|investigate"),
    "E008": Rubric("raise_complaint"),
    "E009": Rubric("refund"),
    "E010": Rubric("point_to_setting|pass_feedback"),
    "E011": Rubric("explain_returns|extend_window"),
    "E012": Rubric("tell_privacy secure_papers|collect_item", never="spread_the_list"),
    "E013": Rubric("pause_suspension trace_payment", _BILLING),
    "E014": Rubric("change_band|update_firmware|pair_again", _FIXING),
    "E015": Rubric("trace_parcel refund|extend_window"),
    "E016": Rubric("pass_feedback"),
    "E017": Rubric("replace_battery|send_locksmith", _FIXING),
    "E018": Rubric("change_plan|send_pricing"),
    "E019": Rubric("send_replacement", _SHIPPING),
    "E020": Rubric("unsubscribe"),
    "unwanted_renewal": _END_THE_PLAN,
    "expired_card": _NEW_CARD,
    "invoice_details": _REISSUE,
    "late_fee": _FIND_THE_MONEY,
    "instalments": Rubric("instalments pause_suspension", "waive_fee move_billing_date"),
    "oversized_plan": _PRICES,
    "missed_voucher": Rubric(
        "refund|restore_voucher send_invoice", "store_credit trace_payment", "charge_more"
    ),
    "awkward_billing_day": Rubric(
        "move_billing_date waive_fee", "pause_suspension instalments refund", "charge_more"
    ),
    "ex_partners_card": Rubric(
        "update_card|remove_card send_statement", "refund verify_identity pause_suspension"
    ),
    "app_crash": _RENEW_THE_APP,
    "new_router": Rubric("change_band pair_again", _FIXING),
    "forgotten_password": _RESET,
    "wrong_temperature": Rubric("move_device", _FIXING, "towards_heat"),
    "weak_lock": Rubric("replace_battery recalibrate", _FIXING),
    "frozen_hub": Rubric("restart_device update_firmware", _FIXING),
    "silent_alerts": _ALERTS,
    "full_memory_card": Rubric("format_card loop_recording", f"{_FIXING} send_replacement"),
    "hour_out": Rubric("set_time_zone", _FIXING),
    "wrong_item": _SWAP_IT,
    "changed_mind": Rubric("return_label|collect_item refund", "send_tracking explain_returns"),
    "heavy_and_dented": Rubric("send_replacement collect_item", f"{_SHIPPING} stop_using"),
    "lost_return": Rubric("refund trace_parcel", "send_tracking"),
    "unwanted_gift": Rubric("store_credit return_label|collect_item", "explain_returns"),
    "dead_in_warranty": Rubric("repair_item collect_item", f"{_SHIPPING} stop_using"),
    "scorched_charger": Rubric(
        "send_replacement stop_using", "send_tracking return_label collect_item", "keep_using"
    ),
    "incomplete_set": Rubric(
        "send_part|send_replacement",
        also="send_tracking return_label",
        never="reuse_glass",
        about="part jug shelf glass carafe piece pieces broken shattered damage damaged",
    ),
    "missed_window": Rubric("extend_window collect_item", "return_label store_credit refund"),
    "too_much_marketing": Rubric("unsubscribe erase_data", "verify_identity"),
    "moved_house": _REDIRECT,
    "rude_installer": _COMPLAINT,
    "missed_slot": _REBOOK,
    "left_in_showroom": Rubric("search_shop call_customer", "collect_item"),
    "step_free_visit": Rubric("step_free pass_feedback", "raise_complaint"),
    "data_request": _THEIR_DATA,
    "name_in_review": Rubric("remove_review tell_privacy", "erase_data raise_complaint"),
    "out_of_stock": Rubric("restock_alert suggest_alternative"),
}

_WORKFLOW = {
    "T1": Rubric("clear_cache|other_browser"),
    "T2": Rubric("refund", _BILLING),
    "T3": Rubric("reset_link"),
    "T4": Rubric("send_replacement|refund trace_parcel"),
    "T5": Rubric("refund call_customer"),
    "T7": Rubric("investigate keep_posted"),
    "T8": Rubric("change_plan send_pricing"),
    "blank_dashboard": Rubric("clear_cache|other_browser", "update_app"),
    "api_errors": Rubric("investigate keep_posted"),
    "reader_unpaired": Rubric("pair_again restart_device", _FIXING),
    "locked_out": _RESET,
    "old_till_app": _RENEW_THE_APP,
    "missing_pings": _ALERTS,
    "billed_after_leaving": _END_THE_PLAN,
    "declined_card": _NEW_CARD,
    "wrong_tax_number": _REISSUE,
    "order_cap": _PRICES,
    "unmatched_transfer": _FIND_THE_MONEY,
    "lump_sum": Rubric("instalments move_billing_date", f"{_BILLING} change_plan"),
    "stuck_parcel": Rubric("send_replacement trace_parcel", _SHIPPING),
    "old_premises": _REDIRECT,
    "crushed_box": Rubric("send_replacement ask_photo", _SHIPPING),
    "closed_on_delivery_day": _REBOOK,
    "someone_elses_order": _SWAP_IT,
    "short_shipment": Rubric("send_part|send_replacement send_tracking", _SHIPPING),
    "promo_flood": Rubric("unsubscribe pass_feedback", "erase_data"),
    "absent_consultant": _COMPLAINT,
    "records_copy": _THEIR_DATA,
    "unwanted_testimonial": Rubric("remove_review raise_complaint", "tell_privacy"),
    "sold_business": Rubric("transfer_account verify_identity", "correct_details update_card"),
    "staff_training": Rubric("offer_training send_guide", "reschedule"),
}

REPLIES = Grader(
    CATALOGUE,
    _EMAILS | _WORKFLOW,
    safeguards=("verify_identity",),
    main_need_weight=1,
    free_guesses=0.5,
)


def reply_credit(text: str, item: Item, version: int = 2) -> float:
    if version == 1:
        return v1.reply_credit(text, item)
    credit = REPLIES.score(text, item, (item.title, item.body))
    quotes_prices = "send_pricing" in item.answer["steps"]
    if credit and promises_money(text, item.body, quotes_prices=quotes_prices):
        return 0.0
    return credit


def reply_questions(text: str, item: Item) -> list[Question]:
    needs = REPLIES.needs_of(item) if "steps" in item.answer else ()
    return questions_on(text, item, item.answer.get("response", ""), needs, is_reply=True)


def paid_for_reply(text: str, item: Item, setup: Setup, verdicts: Verdicts) -> float:
    if setup.profile == JUDGED:
        return judged_credit(reply_questions(text, item), verdicts)
    return reply_credit(text, item, setup.reward_version)
