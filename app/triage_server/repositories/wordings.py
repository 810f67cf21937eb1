"""What many episodes are shown alike, stored once."""

from hashlib import blake2b

import msgspec
from msgspec import Struct
from sqlalchemy import select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.exc import IntegrityError

from triage_gym_sdk import Json
from triage_server.repositories.database import Database
from triage_server.repositories.datasets import just_deleted
from triage_server.repositories.tables import WordingRow


class Wording(Struct, frozen=True, kw_only=True):
    version: int
    system: str
    prompt: str
    """A template."""
    cue: str = ""
    """What follows the prompt."""
    tools: list[Json] = []
    """In OpenAI's format. A model that is given them has the next two in place of the above."""
    tool_system: str = ""
    tool_cue: str = ""
    conversational: bool = False
    opening: Json = {}
    """Some episode's first observation. Each other one is stored as its difference from this."""


class WordingRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, dataset_id: int, wording: Wording) -> int:
        """Its id, whether it is new or not."""
        digest = blake2b(msgspec.json.encode(wording), digest_size=16).hexdigest()
        key = {"dataset_id": dataset_id, "digest": digest}
        add = insert(WordingRow).values(**key, content=wording).on_conflict_do_nothing()
        try:
            async with self._database.transaction() as session:
                await session.execute(add)
                return (await session.scalars(select(WordingRow.id).filter_by(**key))).one()
        except IntegrityError:
            raise just_deleted() from None

    async def get(self, wording_id: int) -> Wording:
        async with self._database.transaction() as session:
            row = await session.get(WordingRow, wording_id)
        if row is None:
            raise just_deleted()
        return msgspec.convert(row.content, Wording)
