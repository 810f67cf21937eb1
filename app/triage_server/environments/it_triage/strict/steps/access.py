"""Steps that give, restore or take away access."""

STEPS = {
    "unlock_account": """unlock, unblock, reenable, reactivate, release, unfreeze + account, login,
        user, sign in, profile; REMOVE, lift, reset + lockout, lock""",
    "update_secret": """UPDATE, ADJUST, enter, reenter, SWAP, REMOVE, store, save, type, paste,
        load, sign ~ out + new password, mail, credential manager, saved, stored, cached, task,
        variable, ci, secret, mail app, phone, tablet, ipad, other device, configuration, config,
        pipeline, job, service, document server""",
    "remove_device": """REVOKE, unregister, deregister, unlink, unenrol, detach, unpair +
        old device, dead device, registration, old authenticator, phone, handset, mobile; reset,
        clear, remove + MFA""",
    "add_to_group": """GIVE, join, enrol, make + group, membership, member, acl; grant, give +
        folder, share, drive, access, permission""",
    "sign_in_again": """sign ~ out +; log ~ out +; log ~ off +; logout +; logoff +; relogin +;
        reauthenticate +; gpupdate""",
    "grant_mailbox": """full access, delegate access; give, grant, add, assign, delegate, provide,
        set ~ up + mailbox, inbox""",
    "grant_send_as": """send as, sendas, on behalf, send on behalf, sending right, send permission,
        sending permission, send right""",
    "store_in_vault": """vault, password manager, secrets manager, secret manager, secret store,
        keepass, 1password, bitwarden, password safe, credential store, credential manager,
        secure store, secure channel, secure link, one time link, secrets tool, encrypted, gmsa,
        secure method, managed service account, out of band, secret sharing; SEND, store, keep +
        securely""",
    "grant_repository": """GIVE, invite, make + repository, repo, collaborator, project, codebase,
        git, github, gitlab, team, group""",
    "add_ssh_key": """CREATE, register, upload, enrol, attach, put, load + ssh, public key, key,
        keypair""",
    "issue_token": "CREATE, RESET + token, credential, access key, pat",
    "recovery_key": """OBTAIN, GIVE, FIND, read, read ~ out, enter, type, use, dictate, tell +
        recovery key, recovery code, recovery password, recovery number, bitlocker key, 48 digit,
        escrow, escrowed, unlock code, unlock key; FIND, retrieve + key""",
    "transfer_ownership": """transfer, reassign, GIVE, appoint, make, name, promote, nominate, new,
        designate, pass + owner, ownership, administrator, admin""",
    "add_deputy": "deputy, coowner, second owner, backup owner, two owners, second admin",
    "assign_role": """GIVE, bind, CREATE, map + RIGHTS, approver, profile; update, change, switch,
        swap, move, replace + role""",
    "set_expiry": """expire +; expiry, expiration, time limit, time limited, time bound, end date,
        time boxed, timeboxed, temporary access, limited time, ttl, just in time, for length,
        for duration; lapse +; REVOKE + afterwards, june, week, binding, RIGHTS; schedule, diarise +
        removal, revocation""",
    "unblock_card": """puk, unblock code; unblock, unlock, reset, reactivate, reenable, reissue,
        free, restore + card, smartcard, chip; unblock, unlock + pin, it; clear, reset, lift +
        block, retry counter""",
    "set_pin": "RESET + pin",
    "remove_old_role": """REVOKE + last job, old, previous, former, prior, outdated, legacy, RIGHTS,
        receivables, warehouse, entry; swap, replace, switch + role; change, move +
        from order entry, from old""",
    "create_account": """CREATE + account, login, user, mailbox, identity, credential, logon, role;
        onboard +; provision + directory, ad, entra""",
    "read_only": """read only, readonly, select only, read access, view only, select privilege,
        select permission, select right, read permission, read right, view role; grant, give, limit,
        restrict + select, read, reading""",
}
