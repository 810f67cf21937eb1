"""Reads an episode's rows, also if they hold what a faulty plug-in once got past the server."""

from typing import Any

import msgspec

from triage_gym_sdk import Grade, Item, Json
from triage_server.playing.records import StoredEpisode, StoredOutcome

_decoder = msgspec.json.Decoder(StoredEpisode)


def read_episode(text: str) -> StoredEpisode:
    try:
        return _decoder.decode(text)
    except msgspec.ValidationError:
        episode = msgspec.json.decode(text)
    episode["items"] = [_valid_part(item, Item, "id", "body") for item in episode["items"]]
    for step in episode["steps"]:
        # The columns hold these as numbers, whatever the plug-in gave.
        grade = step["breakdown"] | {"reward": step["reward"]}
        step["breakdown"] = _valid_part(grade, Grade, "reward")
        score = {"score": float(step["outcome"]["score"])}
        step["outcome"] = _valid_part(step["outcome"] | score, StoredOutcome, "score")
    return _decoder.decode(msgspec.json.encode(episode))


def _valid_part(given: Json, shape: type, *required: str) -> Json:
    """Without each field, or each entry of a field, that is not of its type."""
    kept = {name: given[name] for name in required}

    def fits(name: str, value: Any) -> bool:
        try:
            msgspec.json.decode(msgspec.json.encode(kept | {name: value}), type=shape)
        except msgspec.ValidationError:
            return False
        return True

    for name, value in given.items():
        if isinstance(value, dict) and not fits(name, value):
            value = {key: entry for key, entry in value.items() if fits(name, {key: entry})}
        if fits(name, value):
            kept[name] = value
    return kept
