"""Steps that mend a device."""

STEPS = {
    "power_down": """STOP_USING +; power ~ off +; power ~ down +; shut ~ down +; shutdown +;
        switch ~ off, turn ~ off, unplug, disconnect + COMPUTER, charger, power, mains, battery, it;
        take + out of use, out of service; !use, charge, turn ~ on, power ~ on + it, COMPUTER,
        battery; !charge +; !use +""",
    "replace_battery": "REPLACE + battery, cell, pack",
    "replace_ups": "REPLACE + ups, unit",
    "lend_spare": """loaner, loan, stand in; lend, loan, borrow + COMPUTER, spare, projector, one;
        GIVE, SEND, use, find, switch, move, swap + spare, temporary, interim, substitute, courtesy,
        another laptop, another machine, another computer, replacement laptop, replacement machine,
        replacement device, backup laptop, pool laptop, different laptop, different machine""",
    "replace_device": "SWAP, replacement + COMPUTER, projector",
    "repair_screen": """REPAIR, REPLACE, reseat + screen, display, panel, lcd, hinge; send, book,
        take + repair; repair + COMPUTER""",
    "clear_jam": """unjam +; REMOVE, free, fish, dislodge, unblock, ease + paper, jam, sheet, scrap,
        obstruction, fragment, blockage, debris, page, piece, corner""",
    "replace_rollers": "REPLACE, clean, wipe, REPAIR + roller, wheel, pickup, pad, feed kit",
    "replace_toner": """REPLACE, clean, reseat + toner, drum, imaging unit, cartridge, ink, fuser,
        corona""",
    "replace_cable": """REPLACE, REPAIR, reseat, try, reconnect, secure, tighten, push, plug,
        reattach + CABLE, plug, connection""",
    "test_monitor": """CHECK, try, connect, plug, attach, hook, use + external monitor,
        external display, external screen, second monitor, second screen, another monitor,
        another screen, separate display, monitor""",
    "update_firmware": """UPDATE, install, load, apply + firmware, bios; flash, reflash, update +
        dock""",
    "replace_dock": "REPLACE, GIVE, try + dock, docking station, port replicator",
    "replace_disk": """REPLACE + DISK; put ~ in, insert, fit, install + replacement; SWAP + builder;
        migrate, move + new mac, new machine""",
    "swap_disk": "SWAP, fit, install, pull, remove + DISK",
    "rebuild_array": """resilver +; rebuild, resync, reconstruct, regenerate, restore, recover,
        sync, heal, resynchronise, WATCH, let, wait, allow, start + array, raid, redundancy, parity,
        mirror, rebuild""",
    "move_load": """move, shift, transfer, switch, plug, connect, put, migrate, reroute, feed +
        feed, mains, circuit, another ups, other ups, spare ups, second ups, bypass, load, pdu,
        source""",
    "self_test": """self test, selftest, self check; calibrate +; CHECK, run, simulate + runtime,
        ups, outage, power cut, battery test""",
    "drain_node": """cordon +; drain, REMOVE, DISABLE, take ~ offline, exclude, mark + agent,
        runner, node, builder, pool, rotation, scheduling; take, mark + offline, out of rotation,
        out of service""",
    "test_memory": "memtest, memtest86, memory test; CHECK, stress, run + memory, ram, dimm",
    "replace_memory": "REPLACE, reseat + dimm, ram, memory, module, stick",
    "clean_dust": """dust ~ out +; compressed air; REMOVE, blow, blow ~ out, vacuum, hoover, brush,
        unclog + dust, fluff, lint, vent, grille, heatsink, dirt, intake, case, chassis, airway;
        clean + COMPUTER, fan, inside""",
    "replace_fan": "REPLACE, REPAIR + fan, cooler, blower, cooling",
    "dry_out": """dry +; dry ~ out +; isopropyl; REMOVE, mop, drain, blot, absorb, CHECK + liquid,
        moisture, spill, residue, fluid, inside, internals, interior, corrosion; clean +
        COMPUTER""",
    "replace_keyboard": "REPLACE, repair + keyboard, top case, keypad",
    "clean_heads": """cleaning cartridge, cleaning tape, cleaning cycle, cleaner; clean + head,
        tape drive, tape unit, drive, mechanism""",
    "replace_tape": "REPLACE, load, retire, discard, withdraw + tape, cartridge, media, cassette",
    "replace_hub": "REPLACE + hub, splitter",
    "unplug_hub": """STOP_USING, unplug, disconnect, remove, power ~ off, switch ~ off + hub; !use +
        hub""",
    "reconnect_phones": """reconnect, replug, plug, attach, reattach, connect, hook, CHECK + phone,
        handset, adb, mobile""",
    "replace_lamp": "relamp +; REPLACE + lamp, bulb, light source, globe",
    "clean_filter": """REMOVE, REPLACE, wash, vacuum, hoover, blow, blow ~ out, dust, brush, rinse,
        unclog + filter, mesh, intake, vent, lint""",
    "reset_counter": "reset, zero, clear, set ~ back + counter, timer, hour, meter, lamp life",
    "check_power": """CHECK, reseat, try, restore, REPAIR, bypass + power cord, power cable,
        power lead, outlet, socket, pdu, mains, power, feed, electricity, ups, breaker""",
    "replace_psu": """REPLACE, ship, send, request + psu, power supply, power module, power unit,
        supply, module, part, failed unit, faulty unit""",
    "claim_warranty": """warranty, rma, support contract, support agreement, support case,
        vendor support; claim, TELL, ask, open, log, request, get, book + VENDOR, warranty;
        rma +""",
    "reimage": """reimage +; factory reset +; clean install, fresh install, clean image; reinstall,
        rebuild, reload, install, reprovision, restore, set ~ up + operating system, os, macos,
        windows, toolchain, from scratch, build tool, tooling, image, xcode, build environment;
        wipe, rebuild, erase, flatten + COMPUTER""",
    "reinstall_system": "reimage +; reinstall + operating system, os, macos, windows",
}
