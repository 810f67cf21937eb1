"""Steps that meet a request where nothing is faulty."""

STEPS = {
    "move_equipment": """move, carry, relocate, transport, shift, take, bring, transfer, wheel +
        equipment, pc, pcs, computer, kit, screen, hardware, machine, monitor, gear, everything,
        device, workstation""",
    "assess_desk": "assessment, dse; CHECK + workstation, desk, posture, ergonomics, workspace",
    "order_equipment": """OBTAIN, requisition, supply, provide, issue, give + equipment, keyboard,
        mouse, riser, arm, kit, item, accessory, peripheral, stand""",
    "install_equipment": """install, set ~ up, fit, connect, reconnect, mount, deliver, plug,
        adjust + desk, equipment, kit, item, workstation, them, everything, peripheral""",
    "wipe_disks": """wipe, erase, sanitise, shred, destroy, degauss, overwrite, scrub, purge + DISK,
        data, COMPUTER; data destruction""",
    "recycle": "recycle +; dispose +; recycler, recycling, ewaste, weee, itad",
    "measure_usage": """WATCH, FIND, OBTAIN, calculate, total, report, quantify, pull + usage,
        consumption, utilisation, utilization, space, footprint, capacity, current use""",
    "forecast": """forecast +; extrapolate +; predict +; projection; estimate, project, model,
        calculate, work out + growth, future, need, demand, trend, requirement""",
    "get_quote": """quote, quotation, costing, pricing; OBTAIN, FIND, estimate, provide, calculate,
        give + price, cost; price, cost + extra, additional, capacity, expansion, storage""",
    "tag_resources": "tag +; tagging; label, mark + resource",
    "break_down_costs": """breakdown, cost report, cost explorer, cost analysis, cost dashboard;
        break ~ down, split, analyse, group, allocate, attribute, report + cost, spend, bill,
        billing""",
    "write_guide": """CREATE, document, record, capture, author + runbook, guide, procedure,
        instruction, documentation, step, playbook, process""",
    "run_training": """train +; teach +; demonstrate +; coach +; walk ~ through +; demo, lesson,
        walkthrough, tutorial, workshop, session, class, course, briefing; show + PEOPLE, them""",
    "send_guide": """cheat sheet, crib sheet, handout, quick reference, one pager; SEND, CREATE,
        leave + guide, instruction, note, manual, reference, documentation, sheet""",
    "legal_hold": """legal hold, litigation hold, retention hold, on hold, preservation,
        ediscovery hold; DISABLE, exempt, exclude, prevent, protect + deletion, purge, retention,
        clear out; hold, preserve, freeze + mailbox, mail, message; place, apply, put + hold""",
    "export_mail": """ediscovery, pst, content search; export, extract, copy, download, pull,
        collect, gather, search + message, mail, email, mailbox, content, correspondence, result""",
    "send_securely": """encrypt +; encrypted, encryption, password protected, sftp; SEND, transfer +
        secure, securely, safely, confidential, confidentially, protected""",
    "create_environment": """CREATE, clone, replicate, mirror, use, RUN, simulate, scale +
        environment, staging, replica, copy of production, stack, test bed, testbed, sandbox,
        non production, preproduction, preprod""",
    "run_load_test": """load test +; stress test +; performance test, benchmark, k6, jmeter,
        gatling, locust; simulate, generate, drive, ramp, ramp ~ up, replay + traffic, load,
        request, visitor""",
    "enable_roaming": """roaming, esim, local sim; ENABLE, GIVE, ADJUST, buy, upgrade +
        international, travel plan, data plan, abroad, overseas, bundle, travel pass, tariff,
        roaming, mobile plan, phone plan; move, switch, upgrade, change, extend + plan, tariff""",
    "lend_adapter": """adapter, adaptor, converter, travel plug, travel charger, universal charger;
        GIVE, SEND, order, borrow + plug, charger""",
    "advise_vpn": """ENABLE, show, explain, TELL, connect, CHECK, recommend, teach, provide, stay +
        vpn, secure tunnel, virtual private; brief, advise, explain, give, provide, share, send,
        teach + hotel wi fi, hotel wifi, public wi fi, public wifi, public network,
        security guidance, safe, safely, secure, security; always on vpn""",
    "count_installs": """count, inventory, tally, FIND, CHECK, enumerate, total, OBTAIN, export,
        run + how many, installation, install, server, instance, deployment, host, machine,
        inventory, discovery, agent, count""",
    "compare_licences": """compare, reconcile, match, CHECK, set, weigh + license, licence,
        entitlement, purchased, bought, contract, seat, purchase record; reconcile +; compare +
        count, total, number; installs vs, vs license, vs licence, versus license, versus licence,
        vs entitlement, against license, against licence, against entitlement""",
    "tear_down": """teardown +; tear ~ down +; decommission +; deprovision +; dismantle +;
        spin ~ down +; wind ~ down +; REMOVE, terminate, retire, shut ~ down, release + environment,
        env, beta, demo, staging, stack, resource, infrastructure, instance, cluster, database, db,
        compute; terraform destroy""",
    "release_quota": "release, free, free ~ up, reclaim, return + quota, capacity",
}
