"""Classes of verbs that any kind of support work uses, and which class undoes which."""

MODIFIERS = {
    "NEW": """new, fresh, another, different, spare, known good, replacement, substitute, healthy,
        compatible""",
    "LATEST": "latest, newest, newer, current, up to date, recent, modern, supported, stable",
    "EARLIER": "previous, earlier, prior, older, last good, known good, last working, yesterday",
    "MORE": "more, bigger, larger, higher, longer, wider, extra, additional, second",
    "LESS": "smaller, shorter, less, briefer",
}
"""Adjectives that imply an action on the noun beside them: "a new lamp"."""

VERBS = {
    "CHECK": """check, recheck, double check, inspect, examine, review, verify, confirm, validate, be certain, be sure, test, look, see, read, audit, investigate, analyse, assess, go through, go over, make sure,
        make certain, ensure, study, search, scan, comb, trawl, dig, sift, diagnose, troubleshoot,
        evaluate, probe, establish, rule out, prove, consult, query, vet, scrutinise, ascertain,
        determine, find out, explore, research, survey, cross reference, cross check, correlate""",
    "FIND": """find, identify, locate, trace, track, track ~ down, pinpoint, determine, work out,
        figure out, hunt, discover, spot, look, look ~ up, search, detect, establish, narrow, list,
        ascertain, uncover, chase, chase ~ up, pin down, seek, find out""",
    "WATCH": "monitor, watch, track, observe, keep eye, follow, measure, graph, keep tabs, CHECK",
    "SWAP": """replace, swap, swap ~ out, hot swap, change, change ~ out, exchange, substitute,
        renew, switch ~ out, refit, rma""",
    "REPLACE": """SWAP, NEW, fit, install, put ~ in, order, insert, slot, slot ~ in, slide ~ in, pop ~ in, drop ~ in, upgrade, source, buy, purchase, procure""",
    "REPAIR": """repair, fix, mend, service, correct, rectify, remedy, resolve, sort, sort ~ out,
        put ~ right, address, restore, deal with, remediate""",
    "DESTROY": """delete, erase, wipe, destroy, purge, format, reformat, shred, nuke, trash, drop,
        discard, throw ~ away, throw ~ out, bin, scrap, blow away, expunge, obliterate""",
    "REMOVE": """DESTROY, remove, clear, clear ~ out, get rid, take ~ out, take ~ off, take ~ away,
        take ~ down, strip, eliminate, clean, clean ~ up, clean ~ out, empty, flush, prune, scrub,
        pull, pull ~ out, uninstall, ditch, extract, withdraw, cull, toss, yank, get ~ out,
        dispose, evict""",
    "SWITCH_OFF": """disable, deactivate, turn ~ off, switch ~ off, toggle ~ off, untick, uncheck,
        shut ~ off""",
    "DISABLE": """SWITCH_OFF, shut, shut ~ down, suspend, stop, halt, pause, unload, freeze, kill,
        cut, cut ~ off, block, discontinue, cease, end""",
    "SWITCH_ON": "enable, reenable, activate, reactivate, turn ~ on, switch ~ on, toggle ~ on, tick",
    "ENABLE": """SWITCH_ON, set ~ up, setup, configure, reconfigure, apply, add, implement, enforce,
        introduce, put in place, deploy, install, require, use, roll ~ out, establish, set, start,
        put, put ~ in, put ~ on, bring in, impose, create, mandate, insist, adopt, select, choose""",
    "REVOKE": """revoke, invalidate, terminate, cancel, expire, void, close, retire, rescind,
        deauthorise, abort, take ~ back, unassign, DISABLE, REMOVE""",
    "RESET": """reset, change, rotate, renew, replace, regenerate, reissue, update, cycle, roll,
        refresh, swap, set, choose, pick, issue, generate, create, select, NEW""",
    "UPDATE": """update, upgrade, patch, flash, reflash, bump, refresh, bring ~ up to date, LATEST""",
    "ADJUST": """adjust, change, set, correct, fix, configure, reconfigure, update, edit, amend,
        modify, tune, tweak, alter, revise, switch, switch ~ over, move, put, put ~ right, reset""",
    "GROW": "raise, increase, extend, expand, enlarge, widen, grow, lengthen, double, boost",
    "RAISE": "GROW, MORE, bump, bump ~ up, lift, add, resize, broaden, scale, scale ~ up, allocate",
    "SHRINK": "lower, reduce, decrease, shorten, shrink, halve",
    "LOWER": """SHRINK, LESS, cut, cut ~ down, drop, limit, cap, clamp, trim, bring ~ down,
        turn ~ down, dial, lessen, minimise, restrict, scale back, constrain""",
    "RESTART": """restart, reboot, power cycle, bounce, relaunch, reload, cycle, reset, recycle,
        start ~ again, bring ~ back""",
    "UNDO": """roll ~ back, rollback, revert, undo, back ~ out, downgrade, reverse, go back,
        switch ~ back, fall back, take ~ back, uninstall, unwind, retract""",
    "CREATE": """create, make, set ~ up, setup, provision, add, generate, issue, build, open,
        produce, prepare, write, write ~ up, draft, establish, spin ~ up, stand ~ up, configure,
        mint, put together, draw ~ up, define, compile, give, provide, develop, new, fresh""",
    "GIVE": """give, grant, assign, add, provide, issue, allow, supply, hand, hand ~ over, offer,
        allocate, let, set ~ up, put, place, enable, attach, apply, arrange, get, delegate, equip,
        include, extend, provision, sort, sort ~ out, authorise, lend, loan""",
    "BLOCK": """block, ban, blacklist, blocklist, deny, denylist, bar, filter, drop, reject,
        sinkhole, blackhole, shut ~ out, stop, prevent, cut ~ off, firewall, refuse, keep ~ out,
        lock ~ out, null route, shut ~ off, wall ~ off, quarantine, geoblock""",
    "UNBLOCK": "allow, permit, whitelist, allowlist, safelist, unblock, unban",
    "ALLOW": "UNBLOCK, open, open ~ up, let, exempt, approve, authorise, grant, enable, accept",
    "TELL": """tell, notify, inform, alert, warn, advise, let ~ know, contact, brief, email, call,
        message, update, report, escalate, loop ~ in, involve, remind, flag, communicate, announce,
        ring, phone, reach, reach out, get in touch, in touch, speak, talk, send, raise, bring ~ in,
        engage, circulate, caution, refer, pass, pass ~ on, pass ~ along, hand, forward, write,
        educate, text, disclose, liaise, coordinate, make ~ aware, share""",
    "SEND": """send, send ~ out, send ~ over, email, share, provide, give, forward, deliver, hand,
        hand ~ over, supply, issue, attach, post, mail, pass, submit, ship, dispatch, despatch,
        resend, reissue, reship, get, get ~ out, present, go out, on way, in post, receive, enclose,
        arrange, prepare, offer, courier, expedite, rush, text, distribute, here is, here are, follow, arrive,
        come, reach, leave, include, bring, upload, reply, respond, head, download""",
    "OBTAIN": """get, obtain, ask, request, seek, secure, collect, gather, fetch, retrieve, pull,
        acquire, need, require, take, grab, receive, source, await, wait, buy, purchase, order,
        procure, capture""",
    "BOOK": """book, schedule, arrange, agree, plan, organise, set ~ up, pick, reserve, coordinate,
        choose, line ~ up, offer, host, hold""",
    "RUN": """run, do, perform, carry out, conduct, execute, start, launch, trigger, initiate,
        kick ~ off, force, complete, begin, undertake, process, attempt, try, push, commission""",
    "KEEP": "keep, leave, retain, preserve, reuse, continue, carry on, stay, remain",
    "REFUSE": """refuse, deny, decline, reject, withhold, ignore, disregard, dismiss, cancel,
        postpone, abandon, forbid, prohibit, confiscate, forget, overlook, hide, bypass, neglect""",
}

USE = """ENABLE, CREATE, GIVE, SEND, OBTAIN, BOOK, RUN, recommend, suggest, consider, advise, help,
    click, tap, press, open, go, head, visit, find, see, sign ~ up, register, subscribe, enrol, join,
    log, raise, file, lodge, record, submit, commit, switch, move, connect, follow, fit, load, boot,
    enter, pack, leave, propose, show, expect, want, approve, authorise, confirm, accept, print,
    honour, finalise, prioritise, feature, explore, look, check ~ out, trigger, publish, cover,
    make sure, ensure, drop ~ off, walk ~ through, take ~ through, guide, work, extend, entitle, qualify"""
"""Verbs under which a noun is a step by itself: "arrange a refund", "do a password reset"."""

SPOILS = """REFUSE, SWITCH_OFF, delete, erase, destroy, discard, scrap, bin, throw ~ away, remove, uninstall, revoke, take ~ back, take ~ away,
    withdraw, block, bar, ban, stop, suspend, halt, end, discontinue, terminate, void, silence, mute,
    lose, break, corrupt, fail, miss, delay, matter, important, broken, missing, wrong, faulty"""
"""Verbs under which it is not, whatever else the clause says."""

INTERVENES = """SWAP, DESTROY, SWITCH_ON, SWITCH_OFF, GROW, SHRINK, UNBLOCK, remove, clear, clean,
    reset, restart, reboot, update, upgrade, install, reinstall, uninstall, repair, fix, block,
    revoke, restore, roll ~ back, unlock, renew, reconfigure, cancel, refund, grant"""
"""Verbs that change something. Aimed at thing after thing, they are guesses."""

TAKES_A_CLAUSE = """check, double check, verify, confirm, make sure, make certain, be certain, be sure, ensure, see, test,
    validate, establish, determine, find out, ask, prove, work out, identify, investigate, review"""
TAKES_A_GERUND = """try, consider, recommend, suggest, advise, start, begin, keep, continue, need,
    carry on, require, resume, prioritise, finish, bother, mind, go on"""
PREVENTS = "stop, cease, quit, discontinue, prevent, block, bar, forbid, prohibit, discourage"
SPENT = """old, older, stale, temporary, temp, unused, obsolete, outdated, expired, leftover, failed,
    faulty, corrupt, corrupted, damaged, broken, duplicate, malicious, infected, suspicious, rogue,
    fake, phishing, unnecessary, unneeded, unwanted, orphaned, retired, cached, debug, stuck, test,
    encrypted, compromised, exposed, leaked, former, previous, dead, worn, excess, saved, local,
    remaining, residual, partial, offending, unauthorised, inactive, legacy, redundant, oldest, cache, verbose, dns, spool, lock, unattached"""
"""What is called one of these is no loss: "delete the stale backups"."""

_ENDS = "SWITCH_OFF, DESTROY, remove, revoke, uninstall, block, bar, take ~ back, take ~ away"
OPPOSITES = {
    "": _ENDS,
    "ENABLE": _ENDS,
    "SWITCH_ON": f"{_ENDS}, mute, silence",
    "GIVE": _ENDS,
    "CREATE": _ENDS,
    "SEND": "DESTROY",
    "ALLOW": f"{_ENDS}, blacklist, blocklist, mute",
    "UPDATE": "downgrade, block, KEEP",
    "REPLACE": "KEEP",
    "RESET": "KEEP",
    "REMOVE": "KEEP, add, restore, SWITCH_ON, double",
    "REVOKE": "KEEP, grant, extend, renew, SWITCH_ON",
    "DISABLE": "KEEP, SWITCH_ON",
    "BLOCK": "UNBLOCK",
    "RAISE": "SHRINK",
    "LOWER": "GROW",
    "CHECK": "DESTROY",
}
"""By the class that a pattern names. "" is for a noun alone, and REFUSE is the opposite of all."""
