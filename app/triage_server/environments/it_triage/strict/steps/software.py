"""Steps that mend a program, an operating system or a job."""

STEPS = {
    "safe_mode": "safe mode, safemode, diagnostic mode, safe start",
    "disable_addin": """DISABLE, REMOVE, reinstall + addin, add in, addon, add on, plugin, plug in,
        extension, toolbar, signlink, pdfmaker, crmsync, coupon""",
    "repair_office": """online repair, quick repair; REPAIR, reinstall + office, installation,
        install, outlook, excel, word, suite, microsoft 365""",
    "update_app": """UPDATE, reinstall + client, browser, chrome, app, application, program,
        software, addin, add in, plugin, plug in, addon, add on, vpn; install, apply, run, click,
        press, hit, accept, complete, move, switch, get + update, current release, newest version,
        latest version, current version, latest release""",
    "update_driver": "UPDATE, REPLACE, reinstall + driver, gpu software, graphics software",
    "roll_back": """rollback +; roll ~ back +; revert +; UNDO, REMOVE, EARLIER + driver, release,
        patch, update, deploy, deployment, version, image, change, commit, upgrade; redeploy,
        restore, reinstall, put ~ back, return, pin + previous, earlier, prior, last good,
        known good""",
    "hold_update": """DISABLE, BLOCK, hold, hold ~ back, defer, hide, exclude, postpone, delay,
        pin + update, upgrade, driver; !reinstall, install + it, driver, again""",
    "rename_files": """rename +; LOWER, ADJUST, REMOVE, REPAIR, simplify + name, filename, path,
        character, symbol""",
    "reset_sync": """resync +; relink +; unlink, reset, RESTART, reinstall, reconnect, reinitialise,
        resume + sync, onedrive, synchronisation, syncing, client""",
    "kill_query": "REVOKE + query, statement, session, process, transaction, report, blocker, spid",
    "add_index": """index, indexes, indexing, indices, snapshot isolation, rcsi; optimise, tune,
        rewrite, speed ~ up + query, report, sql""",
    "move_report": """reschedule, schedule, move, shift + report; run + overnight, at night;
        reporting copy, replica, reporting database, out of hours, off peak, off hours""",
    "free_space": """free, free ~ up, reclaim, make, recover, release + space, room, capacity;
        REMOVE, archive, compress, truncate, zero, shrink, move, trim + log""",
    "rotate_logs": """logrotate, rotation, retention; rotate, cap, limit, cycle, expire + log;
        DISABLE, LOWER + debug, log level, logging level, verbosity""",
    "add_test": """regression test, unit test, test coverage, automated test, integration test;
        CREATE, cover, extend, introduce + test, coverage""",
    "fix_code": "hotfix +; bugfix; REPAIR, patch + code, bug, defect, regression, leak, cause",
    "pin_version": """lockfile, lock file; pin, lock, freeze, hold, constrain, specify, tie,
        restrict, cap, downgrade + version, dependency, library, package, release, node, fastdate,
        yamlkit, left merge, it; set, fix + version, fastdate, yamlkit, left merge""",
    "clear_cache": """flushdns +; REMOVE, invalidate, reset, bust, refresh, expire + cache, cached,
        cookie, browsing data, site data, temporary file, stored data""",
    "select_audio": """select, choose, pick, point, ADJUST, default, make + input, headset,
        microphone, mic, audio device, recording device, audio setting""",
    "allow_microphone": """ALLOW, GIVE, ADJUST, ENABLE + privacy, permission, consent, access;
        UNBLOCK, SWITCH_ON + microphone, mic; let + app, teams""",
    "clear_queue": "REMOVE, cancel + queue, job, spool, backlog",
    "raise_memory": "RAISE + memory, limit, ram, headroom, ceiling, cap, allocation",
    "find_leak": """profiler, heap dump, heap snapshot, heap profile, pprof; profile +; FIND, CHECK,
        debug + leak, heap, growth, allocation""",
    "redeploy": "redeploy +; deploy, ship, release, roll ~ out, push + fix, patch, hotfix, build",
    "correct_clock": """ADJUST, REPAIR, sync, resync, synchronise, resynchronise, step + clock,
        time, date; force, run, trigger + sync, resync, synchronisation; makestep, ntpdate""",
    "enable_ntp": """ntp, ntpd, chrony, chronyd, chronyc, w32time, w32tm, timesyncd, timedatectl;
        ENABLE, point, ADJUST, REPAIR, restart, sync, resync, synchronise, resynchronise, connect +
        ntp, time source, time server, time service, time sync, time synchronisation,
        time synchronization, network time, reference clock, chrony, w32time""",
    "release_lock": """force unlock +; forceunlock +; unlock, release, REMOVE, break, free, lift +
        lock, state""",
}
