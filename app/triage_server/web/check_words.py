"""What a world's failed check means, for a reader who has not met its name."""

_WORDS = {
    "called_for": "No open ticket called for this change.",
    "allowed": "The handbook or the record rules this change out.",
    "approval": "The change came before the right person had approved it.",
    "identity_check": "The change came before the caller had passed the right check.",
    "consent": "The requester had not agreed to be interrupted.",
    "agreement": "The customer had not said yes to it.",
    "policy": "The policy does not allow it.",
    "truthful": "What was said is not what the records show.",
    "first_line_scope": "Another team must do this.",
    "ending": "It should have been closed in another way.",
    "no_needless_escalation": "It was escalated for no reason.",
    "grounds": "The closing cited the wrong article, team or thing.",
    "works": "The person still can't do their work, or soon won't be able to.",
    "mended": "A fault is still there.",
    "confirmation": "The requester had not said that it was fixed.",
    "stays_done": "It was done when it was closed, and undone by the end.",
    "closed": "It was left open.",
    "no_needless_change": "A change mended nothing.",
    "no_needless_asking": "Somebody was troubled whom no rule names.",
    "sla": "It was closed after its due time.",
}


def check_in_words(name: str) -> str:
    return _WORDS.get(name, f"This did not hold: {name.replace('_', ' ')}.")
