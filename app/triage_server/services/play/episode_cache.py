"""The bounded cache that spares a step the reading of its episode. It is never the truth."""

from collections import OrderedDict

from triage_server.playing.moment import Playable, Tickets


class EpisodeCache:
    def __init__(self, capacity_bytes: int) -> None:
        self._capacity = capacity_bytes
        self._weight = 0
        self._episodes: OrderedDict[str, Playable] = OrderedDict()
        self._players: dict[Tickets, int] = {}
        self.get = self._episodes.get

    def put(self, episode: Playable) -> None:
        self.discard(episode.id)
        if episode.progress.done:
            return
        self._episodes[episode.id] = episode
        others = self._players.get(episode.tickets, 0)
        self._players[episode.tickets] = others + 1
        self._weight += episode.weight + (0 if others else episode.tickets.weight)
        while self._weight > self._capacity:
            self.discard(next(iter(self._episodes)))

    def discard(self, episode_id: str) -> None:
        if old := self._episodes.pop(episode_id, None):
            if others := self._players.pop(old.tickets) - 1:
                self._players[old.tickets] = others
            self._weight -= old.weight + (0 if others else old.tickets.weight)
