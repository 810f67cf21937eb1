"""What many episodes are shown alike, stored once."""

from hashlib import blake2b

import msgspec
from sqlalchemy import select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.exc import IntegrityError

from triage_server.playing.wording import Wording
from triage_server.repositories.database import Database
from triage_server.repositories.datasets import just_deleted
from triage_server.repositories.tables import WordingRow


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
