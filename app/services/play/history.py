"""A stored episode played again, for the observation that each of its steps answered."""

from msgspec import Struct
from msgspec.structs import replace

from app.repositories.episode_reader import StoredEpisode, StoredStep
from app.services.play.environment_service import EnvironmentService
from app.services.play.live_episodes import Episode
from app.services.play.replies import chat_messages
from triage_gym_sdk.data import Json


class Turn(Struct, frozen=True):
    before: Episode
    observation: Json
    step: StoredStep
    is_inherited: bool
    """A fork's copy of its parent's step."""

    @property
    def messages(self) -> list[Json]:
        return chat_messages(self.before, self.observation)


class History(Struct, frozen=True):
    stored: StoredEpisode
    turns: list[Turn]
    last: Episode


async def history_of(play: EnvironmentService, stored: StoredEpisode) -> History:
    episode, turns = await play.restore(stored, 0), []
    environment = episode.environment
    for step in stored.steps:
        is_inherited = step.number <= (stored.forked_at_step or 0)
        turns.append(Turn(episode, environment.observe(episode.state), step, is_inherited))
        # Under a later version of the rewards, the episode may end sooner than it did.
        if not episode.state.done:
            episode = replace(episode, state=environment.step(episode.state, step.action)[0])
    return History(stored, turns, episode)
