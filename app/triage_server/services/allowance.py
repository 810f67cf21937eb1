"""How often something may happen in any hour, in this process."""

import math
from collections import deque
from time import monotonic

_HOUR = 3_600


class Allowance:
    def __init__(self, an_hour: int) -> None:
        self._times: deque[float] = deque(maxlen=an_hour)

    def take(self) -> int:
        """0 if one was left, or else the seconds until the next."""
        now = monotonic()
        if len(self._times) == self._times.maxlen and now < self._times[0] + _HOUR:
            return math.ceil(self._times[0] + _HOUR - now)
        self._times.append(now)
        return 0
