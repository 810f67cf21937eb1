"""Lists, shows and deletes datasets. Its replies hold ground truth, so they are the admin's."""

from collections import Counter
from collections.abc import Mapping
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from triage_gym_sdk.data import Item, Json, Slot
from triage_gym_sdk.environment import Environment
from triage_gym_sdk.seeds import ListedDataset
from triage_server.inputs.errors import Conflict, Invalid, NotFound
from triage_server.inputs.limits import MAX_TICKETS_LISTED
from triage_server.installed.registry import ENVIRONMENTS, environment_named, import_target
from triage_server.installed.seed_files import generator_of, read_shipped, scenarios_of
from triage_server.playing.commands import Count, Name, decode
from triage_server.playing.setups import splits_of
from triage_server.repositories.dataset_versions import DatasetVersionRepository
from triage_server.repositories.datasets import stored_dataset
from triage_server.repositories.tables import DatasetRow
from triage_server.services.datasets.seed_loader import SeedLoader
from triage_server.services.play.catalog import Catalog


class DatasetQuery(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: Name
    env: Name = import_target()
    version: Count | None = None
    """None means the newest, or for a deletion every version."""


class TicketQuery(DatasetQuery, frozen=True, kw_only=True):
    split: Name | None = None
    """None means every split, one after another."""
    offset: Annotated[int, Meta(ge=0, lt=2**62)] = 0
    limit: Annotated[int, Meta(ge=0, le=MAX_TICKETS_LISTED)] = 20


class Deletion(DatasetQuery, frozen=True, kw_only=True):
    with_episodes: bool = False


def read_deletion(given: Mapping[str, str]) -> Deletion:
    """From a URL or a form. With no version it deletes every one, so nothing may read as none."""
    deletion = decode(given, Deletion)
    if "version" in given and deletion.version is None:
        raise Invalid("version must be a whole number.", field="version")
    return deletion


class DatasetService:
    def __init__(
        self, versions: DatasetVersionRepository, seeds: SeedLoader, catalog: Catalog
    ) -> None:
        self._catalog = catalog
        self._versions = versions
        self._seeds = seeds

    async def listing(self, env: str | None = None) -> list[Json]:
        """The newest version of each dataset, and the episodes played on any of its versions."""
        await self._seeds.load_all()
        rows = await self._versions.versions(env and environment_named(env).name, None)
        played = await self._versions.episode_counts([row.id for row in rows])
        newest: dict[tuple[str, str], Json] = {}
        for row in rows:
            earlier = newest.get((row.environment, row.name), {}).get("episodes", 0)
            newest[row.environment, row.name] = _outline(row, earlier + played.get(row.id, 0))
        return list(newest.values())

    async def names(self, env: str) -> list[str]:
        return list(dict.fromkeys(row.name for row in await self._versions.versions(env, None)))

    async def version(self, query: DatasetQuery) -> DatasetRow:
        return _chosen((await self._history(query))[1], query)

    async def show(self, query: DatasetQuery) -> Json:
        environment, rows = await self._history(query)
        row = _chosen(rows, query)
        played = await self._versions.episode_counts([each.id for each in rows])
        details = row.details or {}
        return _outline(row, played.get(row.id, 0)) | {
            "fields": [*row.labels, *row.answers],
            "labels": row.labels,
            "label_counts": details.get("label_counts") or _shipped_counts(environment, row),
            "sources": details.get("sources", {}),
            "kept": details.get("kept", []),
            "policy": row.policy,
            "quality": details.get("quality"),
            "notes": await self._catalog.notes_on(environment, row.id),
            "versions": [_outline(each, played.get(each.id, 0)) for each in rows],
        }

    async def tickets(self, query: TicketQuery) -> Json:
        """A page of tickets with their truth. It costs the same at any offset."""
        environment, rows = await self._history(query)
        row = _chosen(rows, query)
        splits = splits_of(stored_dataset(row).dataset)
        if query.split is not None:
            if query.split not in splits:
                raise Invalid(
                    f"Dataset {row.name!r} has no split {query.split!r}. "
                    f"It has: {', '.join(splits)}.",
                    field="split",
                )
            splits = [query.split]
        page: list[Json] = []
        total = 0
        for split in splits:
            for tier, size in sorted(row.sizes[split].items()):
                start = query.offset - total
                if positions := range(max(start, 0), min(start + query.limit, size)):
                    items = await self._items(environment, row, split, tier, positions)
                    page += [_listed(item) | {"split": split} for item in items]
                total += size
        return {"version": row.version, "total": total, "offset": query.offset, "tickets": page}

    async def share(self, query: DatasetQuery, *, public: bool) -> Json:
        environment, rows = await self._history(query)
        if rows[-1].origin != "imported":
            raise Invalid(f"{query.name!r} ships with Triage Gym, so it is public.", field="name")
        await self._versions.share(environment.name, query.name, public=public)
        newest = await self.version(query)
        return {"name": newest.name, "version": newest.version, "audience": newest.audience}

    async def delete(self, deletion: Deletion) -> Json:
        environment, rows = await self._history(deletion)
        if deletion.name in environment.data.names:
            raise Conflict(f"{deletion.name!r} ships with Triage Gym, so it can't be deleted.")
        if deletion.version is not None:
            rows = [_chosen(rows, deletion)]
        episodes = await self._versions.delete(
            environment.name,
            deletion.name,
            [row.id for row in rows],
            with_episodes=deletion.with_episodes,
        )
        versions = [row.version for row in rows]
        return {"name": deletion.name, "versions": versions, "episodes": episodes}

    async def _history(self, query: DatasetQuery) -> tuple[Environment, list[DatasetRow]]:
        environment, rows = environment_named(query.env), []
        if query.name in environment.data.names:
            await self._seeds.load(environment, query.name)
        if query.name.isprintable():
            rows = list(await self._versions.versions(environment.name, query.name))
        if not rows:
            raise NotFound(f"{environment.name} has no dataset {query.name!r}.", field="name")
        return environment, rows

    async def _items(
        self, environment: Environment, row: DatasetRow, split: str, tier: str, positions: range
    ) -> list[Item]:
        # Only the generated tickets that were played are stored.
        if row.name in environment.data.generators:
            current = await self._seeds.load(environment, row.name)
            if current.id != row.id:
                raise Invalid(
                    f"This release generates version {current.dataset.version} of {row.name!r}.",
                    field="version",
                )
        if source := generator_of(environment, row.name, row.policy):
            return [source.item(Slot(split, tier, position)) for position in positions]
        stored = await self._versions.tickets(row.id, split, tier, positions)
        return [msgspec.convert(ticket, Item, from_attributes=True) for ticket in stored]


def _listed(item: Item) -> Json:
    return {name: value for name, value in msgspec.to_builtins(item).items() if name != "scene"}


def _chosen(rows: list[DatasetRow], query: DatasetQuery) -> DatasetRow:
    for row in reversed(rows):
        if query.version in (None, row.version):
            return row
    raise NotFound(f"Dataset {query.name!r} has no version {query.version}.", field="version")


def _outline(row: DatasetRow, episodes: int) -> Json:
    splits = splits_of(stored_dataset(row).dataset)
    sizes = {split: sum(row.sizes[split].values()) for split in splits}
    return {
        "environment": row.environment,
        "name": row.name,
        "origin": row.origin,
        "is_a_company": row.origin == "imported" and _is_a_world(row.environment),
        "version": row.version,
        "audience": row.audience if row.origin == "imported" else "public",
        "tickets": sum(sizes.values()),
        "splits": sizes,
        "episodes": episodes,
        "created_at": row.created_at,
    }


def _is_a_world(name: str) -> bool:
    return name in ENVIRONMENTS and scenarios_of(ENVIRONMENTS[name]) is not None


def _shipped_counts(environment: Environment, row: DatasetRow) -> Json:
    """Empty for a generated dataset, whose tickets exist only when they are drawn."""
    source = None if row.origin == "imported" else read_shipped(environment, row.name)
    if not isinstance(source, ListedDataset):
        return {}
    held = Counter(pair for item in source.items.values() for pair in item.labels.items())
    return {
        field: {label: held[field, label] for label in labels.values}
        for field, labels in source.dataset.labels.items()
    }
