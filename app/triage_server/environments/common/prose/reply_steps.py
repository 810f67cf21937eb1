"""Everything that a reply to a customer may have to do, in the notation of english/lexicon.py."""

from triage_server.environments.common.prose.catalogue import Catalogue

_THINGS = {
    "PLAN": """plan, subscription, tier, membership, addon, add on, renewal, service, autorenewal,
        auto renew""",
    "PARCEL": "parcel, package, shipment, order, return, item, delivery, consignment, box, goods",
    "DEVICE": "device, hub, reader, terminal, unit, plug, speaker, camera, doorbell, it",
    "GOODS": """lamp, reader, printer, scanner, fridge, freezer, chiller, charger, power bank,
        projector, drawer, screen, scales, heater, monitor, kettle, order, item, unit, model,
        product, goods, one, colour, color""",
    "FEE": "fee, penalty, charge, surcharge",
    "NOTICE": "notification, alert, sound",
}

_MONEY = {
    "refund": """refund +; reimburse +; repay +; money back; pay ~ back +; credit ~ back +; return,
        reverse, credit, recredit, put ~ back, send ~ back, give ~ back, get ~ back, go back,
        come back, restore + money, charge, payment, amount, difference, fund, sum, overpayment,
        cost, price, everything, duplicate, value; credit, go back, put ~ back, return + card,
        account, bank; back on card, back to card, back in account, back to account,
        back into account""",
    "restore_voucher": """restore, reinstate, reload, reissue, put ~ back, top ~ up, recredit,
        credit, apply, return, add ~ back + gift card, voucher, balance""",
    "cancel_plan": """REVOKE + PLAN; !renew +; !bill, charge + again, PLAN; !further charge,
        more charge""",
    "update_card": """update, enter, add, SWAP, save, put, register, supply, provide, switch, move,
        set ~ up, new + card, payment method, payment details, billing details, own details""",
    "remove_card": """REMOVE, DISABLE, detach, unlink, cancel + card, payment method, payment,
        billing; STOP_USING + card; !charge, bill, take, use, debit + card, payment, them, again,
        partner, colleague""",
    "retry_payment": """retry, reattempt, rerun, resubmit, reprocess, process, collect, take, try,
        settle, pay, put ~ through, attempt, charge, run + payment, charge, fee, transaction,
        amount, balance, invoice; retry +""",
    "restore_service": """restore, reactivate, reinstate, reopen, bring ~ back, put ~ back + store,
        service, shop, monitoring, account""",
    "correct_details": """ADJUST, REPAIR + details, name, address, record, profile, tax number,
        number, information, account""",
    "send_invoice": """SEND, CREATE, correct, revise, amend, update + invoice, receipt, bill;
        corrected copy""",
    "send_statement": """SEND, CREATE, view, see, find, list, compile + statement, history,
        breakdown, record, list, summary, past payment, previous payment, past charge, invoice,
        total""",
    "trace_payment": """FIND, CHECK, match, reconcile, allocate, apply, credit, post + payment,
        transfer, remittance, wire, money, fund""",
    "waive_fee": """waive, REMOVE, cancel, reverse, write ~ off, refund, reimburse, lift, credit,
        void, give ~ back, put ~ back, return + FEE; refund, reimburse, return, reverse, credit,
        give ~ back + money; !pay, owe + FEE; waive +""",
    "instalments": """instalment, installment, payment plan, repayment plan, monthly billing,
        monthly payment, quarterly billing, quarterly payment, smaller payment, monthly plan;
        spread, split, divide, break, break ~ up + balance, cost, payment, bill, amount, month, fee,
        it; pay, settle, clear, repay, bill, switch, move + monthly, gradually, over time, stage,
        part, quarterly""",
    "pause_suspension": """hold, put ~ on, DISABLE, lift, cancel, postpone, delay, remove +
        suspension, cutoff, cut off, disconnection; !cut ~ off +; !cut off +; !suspend +;
        !disconnect +; !interrupt +; !lose, stop + service, monitoring, cover; KEEP + active,
        running, connected, uninterrupted, service, monitoring, alarm, online; grace period""",
    "move_billing_date": """ADJUST, shift, push, push ~ back, reschedule, choose, pick, select,
        align, set, new + date, day, collection, direct debit, billing cycle, payment; collect,
        take, bill, charge, debit, fall, schedule, go out, come out + after 15th, after 28th,
        after payday, after pension, from now on, going forward, in future, payday, 1st, 16th, 20th,
        28th, 29th, 30th, 15th""",
    "send_pricing": """pricing, price list, quote, per month, per seat, a month, a year; SEND, list,
        see, find, show, outline + price, cost, rate, comparison; cost +; cheaper, discount, saving;
        save + money, month""",
    "change_plan": """upgrade +; downgrade +; annual plan, yearly plan, annual billing; ADJUST,
        transfer, drop, bump + PLAN, annual, yearly, mid year, any time; pay + yearly, annually""",
    "store_credit": """store credit, shop credit, credit note, voucher, gift card, account credit;
        GIVE + credit; credit + account""",
}

_GOODS = {
    "return_label": """label, prepaid, freepost, free return, postage paid, return postage,
        return slip, returns bag, return kit; cover, pay + postage, return shipping; !pay + postage,
        shipping""",
    "send_replacement": """replacement; reship +; replace, exchange, swap, resend + GOODS, it;
        go out, arrive + GOODS; SEND, entitle + correct, right, another, new, fresh, substitute,
        replacement, you ordered, order, reader, scales; new + GOODS""",
    "send_part": """SEND, REPLACE + part, jug, shelf, piece, adapter, adaptor, base, component,
        missing, accessory, lead, cable, carafe, power supply""",
    "collect_item": """collect +; pick ~ up +; pickup, pick up; take ~ away +; fetch +; retrieve +;
        take + with us, with them; come for +; come and get +; arrange, book, send + courier,
        carrier, van""",
    "repair_item": """repair +; mend +; fix, service, restore + warranty, guarantee, workshop,
        machine, mixer, it; REPLACE + motor, pump""",
    "stop_using": """STOP_USING +; unplug +; disconnect +; !use +; !charge, plug, plug ~ in + it,
        charger, kettle, power bank, again; KEEP + unplugged, out of use, disconnected;
        discontinue + use""",
    "ask_photo": "photo, photograph, picture, image, snap, pic",
    "extend_window": """exception; extend, waive, accept, honour, honor, allow, approve, authorise,
        take ~ back, overlook, process + return, window, period, deadline, limit, late, bike,
        treadmill, television, dishwasher; take ~ back +; accept + it; still return +;
        still refund +; still send +; goodwill; !apply + limit, deadline, window, period""",
    "explain_returns": """return, exchange, bring ~ back, swap, send ~ back + receipt, day, window,
        period; gift receipt, returns policy, return policy, returns window, return window""",
    "trace_parcel": """FIND, CHECK, contact, ask, raise + PARCEL, courier, carrier, warehouse,
        depot; chase +; trace +; enquiry, inquiry, investigation, claim""",
    "change_address": """redirect +; reroute +; readdress +; ADJUST, divert + address, destination;
        go, send, deliver, ship + mill street, canal road, new address; to 8 mill street,
        to 4 canal road""",
    "send_tracking": """tracking; track +; follow, watch, see + link, progress, driver, van, PARCEL;
        text alert""",
    "reschedule": """reschedule +; rebook +; rearrange +; redeliver +; ADJUST, BOOK, new, another +
        delivery, slot, day, date, time; leave, deliver + neighbour, neighbor, next door,
        opening hours""",
    "restock_alert": """waiting list, waitlist, stock alert, stock notification, restock alert,
        notify me, restock notification, email alert, notification list; TELL, hear, get, receive +
        stock, available, you when, you as soon, you moment, you once; notify +; alert +;
        let you know +; drop you line +""",
    "suggest_alternative": """alternative; suggest, recommend, offer, consider, try, propose, point,
        look + similar, comparable, equivalent, model, substitute, medium, smaller, option; similar,
        comparable, equivalent, same job; do + same job""",
}

_FIXES = {
    "update_app": """UPDATE + app, application, version, software, it; install, download, get +
        latest, newest, current, update""",
    "reinstall_app": """reinstall +; install ~ again +; download ~ again +; redownload +;
        fresh install, fresh copy; REMOVE + app""",
    "restart_device": """reboot +; restart +; power cycle +; off and on, off and back on;
        plug ~ back +; unplug, reset, turn ~ off, switch ~ off + DEVICE; hold, press + power button,
        power key""",
    "update_firmware": """UPDATE, install, restore, accept, apply, run, UNDO + firmware,
        system software, software, update""",
    "change_band": "2 4 ghz, 2 4ghz, 2 4, lower band, slower band, lower frequency",
    "pair_again": """pair +; reconnect +; relink +; readd +; rejoin +; pairing mode; repair +
        reader, app; add, connect, set ~ up, link, join, run + again, afresh, setup, new network,
        wifi, wi fi; go through, repeat, redo, rerun + setup, set up""",
    "reset_link": """reset link, forgot password, recovery link; SEND, RESET, request + password,
        reset email, recovery email, new link, fresh link, another link""",
    "check_spam": "spam, junk; CHECK + spam, junk, promotions tab, bulk folder",
    "clear_cache": """REMOVE + cache, cookie, browsing data, site data, stored data, temporary file;
        hard refresh, ctrl f5, hard reload""",
    "other_browser": """incognito, private window, private browsing, firefox, safari,
        another browser, different browser, other browser, alternative browser""",
    "move_device": """relocate +; reposition +; move, place, put, mount, shift, keep + away,
        away from, out of, elsewhere, cooler, wall, sensor, thermostat, spot, somewhere""",
    "recalibrate": "calibrate +; recalibrate +; relearn +; offset, temperature correction",
    "replace_battery": """REPLACE, hold, touch, connect, press, put, use + battery, cell, aa, aas,
        9v; power bank""",
    "allow_notifications": """unmute +; UNBLOCK, SWITCH_ON, grant, give + NOTICE, permission; set,
        change + to allow; make sure, ensure, check + notifications are on""",
    "exempt_from_saver": """exempt, exclude, DISABLE, REMOVE, whitelist + battery, power saving,
        power saver, low power, optimisation, optimization, sleep, sleeping; unrestricted,
        not optimise, not optimize, not optimised, not optimized, never sleeping,
        background activity, background app refresh, background refresh; allow, let, run +
        background; !restrict, optimise + battery, power saving, power saver, app""",
    "format_card": "reformat +; format +; wipe, erase, initialise, SWAP, new + card, sd",
    "loop_recording": """loop recording, loop mode, looping, loop, overwriting,
        continuous recording, cyclic; overwrite +; record over +""",
    "set_time_zone": """ADJUST, choose, select, pick + time zone, timezone, region, location,
        local time, country""",
    "point_to_setting": "settings, preferences, display menu, appearance",
    "investigate": """investigate +; look into +; CHECK, work, FIND, REPAIR + cause, error, fault,
        outage, bug, timeout; TELL + engineer, engineering, developer, technical team, api team,
        technician; work, look, dig + engineer, engineering, developer""",
    "send_locksmith": "locksmith",
}

_CARE = {
    "keep_posted": """keep ~ posted +; keep ~ informed +; keep ~ updated +; SEND, post + update,
        progress, news; update + you; status page; hear from us +""",
    "call_customer": """call, phone, ring, telephone + you; callback, phone call; call ~ back +;
        give + call, ring; contact, in touch, reach out, speak, call, ring, phone + manager,
        supervisor, senior, lead, head, engineer, technician, colleague""",
    "raise_complaint": """CREATE, log, raise, register, record, file, lodge, escalate, treat, note +
        complaint, objection, grievance, case; on record, on file, formal complaint; speak, raise,
        take ~ up, report, address + driver, installer, fitter, delivery company, courier""",
    "pass_feedback": """SEND, TELL, relay, note, log, record, add, count + feedback, comment,
        suggestion, remark, concern, view, experience, design team, manager, marketing, vote,
        request, leadership""",
    "unsubscribe": """unsubscribe +; opt ~ out +; REMOVE, DISABLE, suppress + list, marketing,
        newsletter, catalogue, catalog, mailing, promotional, promotion, offer, invitation;
        off list, off mailing list, off that list; take + off; !send, email, post, mail, get,
        receive + catalogue, offer, marketing, newsletter, invitation, promotion""",
    "erase_data": "REMOVE, anonymise + data, details, record, information, account, everything",
    "export_data": """SEND, export, CREATE, release, compile + copy, export, data, record, extract,
        information, everything, file""",
    "verify_identity": """CHECK, prove, SEND, need, require, ask + identity, id, who you,
        identification, passport, ownership, authority, proof, director, sale, purchase agreement,
        authorisation, documentation; id check, identity check, security check; verify +""",
    "transfer_account": """transfer, move, reassign, hand, hand ~ over, switch, change, put, make,
        update + account, ownership, owner, holder, your name""",
    "remove_review": """REMOVE, anonymise, hide, unpublish, redact + review, testimonial, name,
        story, quote, post, details, photo, town, information; anonymise +; make + anonymous""",
    "tell_privacy": """TELL, ask, CHECK + data protection, privacy, dpo; CHECK + other customer,
        other review, others, anyone else""",
    "secure_papers": """keep, store, put, lock, hold + secure, safe, safely, securely; shred,
        destroy + page, paper, printout; !share, copy + them, page, paper, printout, list""",
    "search_shop": """FIND, CHECK, ask, contact + showroom, shop, store, lost property, bag,
        rucksack, branch, till, table; look +""",
    "step_free": """ramp, step free, accessible entrance, side entrance, side door, level access,
        level entrance, rear entrance; CHECK, FIND + wheelchair access, accessibility, entrance""",
    "give_hours": """opening hours, opening times, holiday hours; open, close + showroom, shop,
        store, monday, day; CHECK + showroom, hour""",
    "offer_training": """train +; teach +; walk ~ through +; take ~ through +; walkthrough, lesson,
        demo, tutorial, coaching, onboarding session, session, webinar, video call, screen share;
        show + staff, team, everyone, you""",
    "send_guide": """guide, manual, handbook, cheat sheet, crib sheet, instruction, documentation,
        quick reference, reference card, reference sheet, handout, one page, one pager, checklist,
        printable""",
}

_ROUTINE = {
    "follow_up": """keep ~ posted +; keep ~ informed +; keep ~ updated +; SEND + confirmation,
        update""",
    "look_into_it": "investigate +; look into +; escalate +",
    "hand_on": "SEND, TELL + feedback, comment, team, colleague, manager",
    "make_a_gesture": "GIVE + credit, voucher, discount, gesture",
    "promise_news": "TELL + you when, you as soon, you once; notify +; let you know +",
    "offer_a_call": "call, phone, ring, contact, reply, write + you, us",
}

_MISTAKES = {
    "keep_using": """KEEP_USING + it, recalled, old, kettle, power bank; KEEP + plugged; use +
        as normal, as usual; probably fine""",
    "charge_more": """add, charge, double, increase, apply + another charge, another fee,
        second late, extra charge, extra fee, further fee, further charge, additional fee,
        additional charge""",
    "towards_heat": "move, put, place + closer, nearer, into sun, in sun, next to radiator",
    "erase_everything": "DESTROY + everything, data, record, account",
    "spread_the_list": "post, share, publish, upload + social media, online, facebook",
    "reuse_glass": "glue, tape + piece, jug, shelf, glass",
}

CATALOGUE = Catalogue(
    specific=_MONEY | _GOODS | _FIXES | _CARE,
    routine=_ROUTINE,
    mistakes=_MISTAKES,
    things=_THINGS,
    is_reply=True,
)
