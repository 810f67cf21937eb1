"""A score as people read it, alike in the command and the console."""


def three_places(value: float, sign: str = "") -> str:
    """Rounded first as reports are, so that the order of a sum can't decide a tie."""
    return f"{round(value, 6):{sign}z.3f}"
