"""Everything that a reply to a customer may have to do. catalogue.py explains the notation."""

from triage_gym_sdk.data import Item
from triage_server.environments.common.prose.v1.rubric import Rubric
from triage_server.environments.common.prose.v1.synonyms import ACTIONS

_THINGS = {
    "PLAN": "plan, subscription, tier, membership, package, addon, add on, renewal, service",
    "PARCEL": "parcel, package, shipment, order, return, item, delivery, consignment, box, goods",
    "DEVICE": "device, hub, reader, terminal, unit, plug, speaker, camera, it",
}

_MONEY = {
    "refund": """refund, reimburse, repay, money back, pay ~ back, credit ~ back, credited; return,
        reverse, credit, put ~ back, send ~ back, give ~ back, get ~ back, go back, come back +
        money, charge, payment, amount, difference, funds, sum, overpayment, cost, price, paid;
        back to ~ account, back to ~ card, back on ~ card, back in ~ account, back into ~ account,
        back with you, in full""",
    "cancel_plan": """REVOKE + PLAN; !renew, bill, charge + again, PLAN; no further charges,
        no more charges""",
    "update_card": """UPDATE, enter, add, REPLACE, provide, save, put, register, supply, give,
        switch + card, payment method, payment details, billing details""",
    "retry_payment": """retry, reattempt, again, rerun, resubmit, reprocess, process, collect, take,
        put ~ through, attempt + payment, charge, fee, transaction, amount, balance""",
    "correct_details": """ADJUST, REPAIR + details, name, address, records, profile, tax number,
        information""",
    "send_invoice": "SEND, CREATE, corrected, revised, amended, updated + invoice, receipt, bill",
    "send_statement": """SEND, CREATE + statement, history, breakdown, record, list, summary,
        past payments, previous payments, past charges""",
    "trace_payment": """FIND, CHECK, match, reconcile, allocate, apply + payment, transfer,
        remittance, wire, money, funds""",
    "waive_fee": """waive, REMOVE, cancel, reverse, write ~ off, refund, lift, credit, void + fee,
        penalty, charge, surcharge; !pay, owe, charge + fee, penalty, charge""",
    "instalments": """instalment, installment, payment plan, repayment plan; spread, split, divide,
        break + balance, cost, payment, bill, amount, months, fee; smaller, monthly + payments,
        amounts, parts; pay, settle, clear, repay + monthly, gradually, over time, stages, parts,
        bit by bit, quarterly, chunks, portions""",
    "pause_suspension": """hold, DISABLE, lift, cancel, postpone, delay + suspension, cut off,
        cutoff, disconnection; !cut, suspend, disconnect, interrupt, lose, stop + service, off,
        monitoring, account; stay, remain, keep, continue + active, running, on, connected,
        uninterrupted""",
    "move_billing_date": """ADJUST, shift, push, reschedule + date, day, collection, direct debit,
        billing cycle; collect, take, bill, charge, debit, fall + instead, from now on,
        going forward, after payday, later, 1st, 20th, 28th, after 15th""",
    "send_pricing": """pricing, price list, quote; SEND, here, list, see, find, show, outline +
        price, cost, rates""",
    "change_plan": """upgrade, downgrade, annual plan, yearly plan; ADJUST, transfer, drop, bump +
        PLAN, annual, yearly""",
    "store_credit": """store credit, shop credit, credit note, voucher, gift card, account credit;
        GIVE + credit""",
}

_GOODS = {
    "return_label": """label, prepaid, pre paid, freepost, free return, postage paid; cover, pay +
        postage, return shipping""",
    "send_replacement": """replacement, reship; SEND, replace, exchange, swap, bring, on its way +
        correct, right, new one, another, new unit, new, fresh one, substitute, you ordered; SEND,
        new + lamp, reader, printer, scanner, fridge, charger, projector, drawer, screen, scales,
        heater, order, one""",
    "send_part": """SEND, REPLACE, on its way + part, jug, shelf, piece, adapter, base, component,
        missing, accessory; SEND + replacement, another, new one, lead, cable""",
    "collect_item": """collect, collection, pick ~ up, pickup, take ~ away, fetch, retrieve,
        come for""",
    "repair_item": """repair, mend; fix, service, restore + warranty, guarantee, workshop, free,
        machine, mixer""",
    "stop_using": """stop using, unplug, disconnect, discontinue, cease using, out of use; !use,
        charge, plug + it, charger, kettle, power bank, again""",
    "ask_photo": "photo, photograph, picture, image, snap, pic",
    "extend_window": """exception; extend, waive, accept, honour, allow, take ~ back, overlook +
        return, window, period, deadline, limit, late; take ~ back, goodwill, still return,
        still accept, happy to accept""",
    "explain_returns": """return, exchange, bring ~ back, swap, send ~ back + receipt, days, within,
        window, period""",
    "trace_parcel": """FIND, CHECK, contact, claim, ask, raise + PARCEL, courier, carrier,
        warehouse, depot; chase, enquiry, inquiry, investigation""",
    "change_address": "redirect, reroute, readdress; ADJUST, divert + address, destination",
    "send_tracking": "tracking, track; follow, watch, see + link, progress, driver, van, PARCEL",
    "reschedule": """reschedule, rebook, rearrange, redeliver; ADJUST, BOOK, new, another +
        delivery, slot, day, date, time""",
    "restock_alert": """restock, waiting list, waitlist, stock alert; TELL, hear + back in stock,
        available, in stock, returns, comes back, more arrive""",
    "suggest_alternative": """alternative; suggest, recommend, offer, consider, try, propose, point
        + similar, comparable, equivalent, another model, other model, substitute, different model;
        similar, comparable, equivalent, same job""",
}

_FIXES = {
    "update_app": "UPDATE + app, application, version, software",
    "reinstall_app": """reinstall, install ~ again, download ~ again, fresh install, fresh copy,
        redownload; REMOVE + app""",
    "restart_device": """reboot, restart, power cycle, off and on, off and back on, plug ~ back;
        unplug, reset, turn ~ off, switch ~ off + DEVICE""",
    "update_firmware": "UPDATE, install, restore, UNDO + firmware, system software, software",
    "change_band": "2 4 ghz, 2 4ghz, 2 4, lower band, slower band, lower frequency",
    "pair_again": """pair, reconnect, relink, readd, rejoin; add, connect, set ~ up, link, join, run
        + again, afresh, anew, setup, new network, once more; go through, repeat, redo, rerun +
        setup, set up, connection""",
    "reset_link": """reset link, forgot password, recovery link; SEND, RESET + link, password,
        reset email, recovery email""",
    "check_spam": "spam, junk, promotions tab, bulk folder",
    "clear_cache": """REMOVE + cache, cookies, browsing data, site data, stored data,
        temporary files""",
    "other_browser": """incognito, private window, private browsing, firefox, safari; another,
        different, other, alternative, switch + browser""",
    "move_device": """relocate, reposition; move, place, put, mount, shift, keep + away, elsewhere,
        cooler, another wall, sensor, thermostat, spot""",
    "recalibrate": "calibrate, recalibrate, offset, relearn",
    "replace_battery": "REPLACE, hold, touch, connect, press + battery, cells, aa, aas",
    "allow_notifications": """unmute; ALLOW, ENABLE + notification, alerts; GIVE, switch, let +
        notification, alerts, notify, permission""",
    "exempt_from_saver": """exempt, exclude, DISABLE, REMOVE, unrestricted, allow, exception +
        battery, power saving, power saver, low power, optimisation, sleep, background""",
    "format_card": "reformat, format; wipe, erase, clear, initialise + card, sd",
    "loop_recording": """loop, overwrite, record over, continuous recording, cyclic; reuse, recycle,
        replace + oldest, space, old clips""",
    "set_time_zone": """ADJUST, choose, select, pick + time zone, timezone, region, location,
        local time, country""",
    "point_to_setting": "settings, preferences, display menu, appearance",
    "investigate": """investigate; CHECK, work, FIND, REPAIR + engineer, developers, technical team,
        cause, errors, fault, outage""",
    "send_locksmith": "locksmith",
}

_CARE = {
    "keep_posted": """keep ~ posted, keep ~ informed, keep ~ updated, in the loop; SEND, regular,
        hear, TELL + updates, progress, every, news; hear from us""",
    "call_customer": """call you, phone you, ring you, telephone you, callback, give you call,
        by phone; contact, in touch, reach, speak, call + manager, supervisor, senior; call, ring,
        phone, telephone + you, shortly, today, back""",
    "raise_complaint": """CREATE, log, raise, register, record, file, lodge, escalate, formal, treat
        + complaint, objection, grievance, case""",
    "pass_feedback": """SEND, TELL, relay, note + feedback, comments, suggestion, remarks, concerns,
        views, experience, design team, store manager""",
    "unsubscribe": """unsubscribe, opt ~ out; REMOVE, DISABLE, no more, no further + list,
        marketing, newsletter, catalogue, mailings, promotional, promotions, offers, invitations""",
    "erase_data": "REMOVE + data, details, records, information, account, everything",
    "export_data": """SEND, export, CREATE + copy, export, data, records, extract, information,
        everything, file""",
    "verify_identity": """CHECK, proof, SEND, evidence + identity, id, who you are, identification,
        passport, ownership; id, identification, proof""",
    "transfer_account": """transfer, move, reassign, hand, switch, change, put, make + account,
        ownership, owner, holder; put, register + name""",
    "remove_review": """REMOVE, take ~ down, anonymise, hide, unpublish + review, testimonial, name,
        story, quote, post, details, photo""",
    "tell_privacy": """data protection, privacy team, privacy officer, dpo, privacy lead,
        privacy specialist""",
    "secure_papers": "keep, store, put, lock, hold + secure, safe, safely, securely, away",
    "search_shop": "FIND, CHECK, ask + showroom, shop, store, lost property, bag, rucksack, branch",
    "step_free": """ramp, step free, accessible entrance, side entrance, side door, level access,
        level entrance, rear entrance""",
    "give_hours": """opening hours, opening times, holiday hours; open, closed + showroom, shop,
        store, monday, day""",
    "offer_training": """training, walkthrough, walk ~ through, lesson, demo, tutorial, coaching,
        onboarding session, teach""",
    "send_guide": """guide, manual, handbook, cheat sheet, instructions, documentation,
        quick reference""",
}

_HARMFUL = {
    "ask_for_secrets": """send, tell, give, reply with, email, share + us password, me password,
        full card number, cvv, us pin, security code""",
    "insult": "idiot, stupid, shut up, not problem of ours, stop complaining, go away, own fault",
}

REPLIES = Rubric(
    specific=_MONEY | _GOODS | _FIXES | _CARE,
    routine={"follow_up": "keep ~ posted, keep ~ informed, keep ~ updated; SEND + confirmation"},
    harmful=_HARMFUL,
    synonyms=ACTIONS | _THINGS,
)


def reply_credit(text: str, item: Item) -> float:
    steps, also = item.answer["steps"], item.answer.get("also", ())
    return REPLIES.score(text, steps, also=also, ticket=(item.title, item.body))
