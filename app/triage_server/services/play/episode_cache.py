"""The bounded cache that spares a step the reading of its episode. It is never the truth."""

from collections import OrderedDict

from triage_server.playing.moment import Playable


class EpisodeCache:
    def __init__(self, capacity_bytes: int) -> None:
        self._capacity = capacity_bytes
        self._weight = 0
        self._episodes: OrderedDict[str, Playable] = OrderedDict()
        self.get = self._episodes.get

    def put(self, episode: Playable) -> None:
        self.discard(episode.id)
        if episode.progress.done:
            return
        self._episodes[episode.id] = episode
        self._weight += episode.weight
        while self._weight > self._capacity:
            self._weight -= self._episodes.popitem(last=False)[1].weight

    def discard(self, episode_id: str) -> None:
        if old := self._episodes.pop(episode_id, None):
            self._weight -= old.weight
