"""The tables. They are private: the `analytics` views are the stable SQL surface."""

from datetime import datetime
from typing import Any, ClassVar
from uuid import UUID

from sqlalchemy import (
    ARRAY,
    BigInteger,
    DateTime,
    Double,
    ForeignKey,
    Identity,
    Index,
    MetaData,
    Text,
    UniqueConstraint,
    func,
    text,
)
from sqlalchemy.dialects.postgresql import JSON, JSONB
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from triage_gym_sdk.data import Json


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "%(table_name)s_pkey",
            "fk": "%(table_name)s_%(column_0_name)s_fkey",
            "uq": "%(table_name)s_%(column_0_N_name)s_key",
        }
    )
    # json, unlike jsonb, gives back key order and numbers as written, which replay relies on.
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        Json: JSON(none_as_null=True),
        dict[str, str]: JSONB,
        list[str]: JSON,
        list[float]: ARRAY(Double),
        str: Text,
        float: Double,
        datetime: DateTime(timezone=True),
    }


class DatasetRow(Base):
    """One version of a dataset. Its tickets and labels never change."""

    __tablename__ = "datasets"
    __table_args__ = (UniqueConstraint("environment", "name", "version"),)

    id: Mapped[int] = mapped_column(Identity(), primary_key=True)
    environment: Mapped[str]
    name: Mapped[str]
    version: Mapped[int]
    origin: Mapped[str]
    fingerprint: Mapped[str]
    labels: Mapped[Json]
    sizes: Mapped[Json]
    answers: Mapped[list[str]]
    policy: Mapped[str]
    details: Mapped[Json | None]
    """Of an import: its files, label counts and any order given for its priorities."""
    recipe: Mapped[Json | None]
    """Of an import: the options that the next one goes by."""
    audience: Mapped[str] = mapped_column(server_default="private")
    """Of an import: `public`, `private`, or `admin` if it is from before a redaction."""
    created_at: Mapped[datetime] = mapped_column(server_default=func.now())


class TicketRow(Base):
    """A generated ticket is stored when it is first played; any other, with its dataset."""

    __tablename__ = "tickets"
    __table_args__ = (UniqueConstraint("dataset_id", "split", "tier", "position"),)

    dataset_id: Mapped[int] = mapped_column(primary_key=True)
    id: Mapped[str] = mapped_column(primary_key=True)
    split: Mapped[str]
    tier: Mapped[str]
    position: Mapped[int]
    title: Mapped[str]
    body: Mapped[str]
    context: Mapped[Json]
    labels: Mapped[dict[str, str]]
    answer: Mapped[Json]
    text_key: Mapped[int | None] = mapped_column(BigInteger)
    """Of an imported ticket: a hash of its words, which its duplicates share."""
    scene: Mapped[str | None]


class WordingRow(Base):
    """A prompt's template and a first observation, which many episodes share."""

    __tablename__ = "wordings"
    __table_args__ = (UniqueConstraint("dataset_id", "digest"),)

    id: Mapped[int] = mapped_column(Identity(), primary_key=True)
    dataset_id: Mapped[int] = mapped_column(ForeignKey("datasets.id", ondelete="CASCADE"))
    digest: Mapped[str]
    content: Mapped[Json]


class RunRow(Base):
    __tablename__ = "runs"

    name: Mapped[str] = mapped_column(primary_key=True)
    agent: Mapped[str | None]
    plan: Mapped[Json | None]
    status: Mapped[str] = mapped_column(server_default="open")
    error: Mapped[str | None]
    players: Mapped[list[str] | None] = mapped_column(ARRAY(Text))
    """Of an evaluation: the digest of each key whose episodes may enter it."""
    refused: Mapped[Json | None]
    """Why the model's API refused each episode that it did, by the episode's id."""
    pruned: Mapped[int] = mapped_column(server_default="0")
    """How many of its episodes have been deleted."""
    created_at: Mapped[datetime] = mapped_column(server_default=func.now())


def _index_where_set(name: str, column: str, *columns: str, unique: bool = False) -> Index:
    return Index(name, column, *columns, unique=unique, postgresql_where=text(f"{column} NOTNULL"))


class EpisodeRow(Base):
    """No index holds a column that a step changes, so that a step's update stays in its page."""

    __tablename__ = "episodes"
    __table_args__ = (
        _index_where_set("episodes_by_session", "session", "environment", "ordinal"),
        _index_where_set("episodes_by_alias", "alias", "environment", "ordinal"),
        _index_where_set("episodes_by_run", "run", "id"),
        _index_where_set("episodes_by_request", "request_key", unique=True),
        Index("episodes_of_test", "dataset_id", postgresql_where=text("split = 'test'")),
    )

    id: Mapped[UUID] = mapped_column(primary_key=True)
    ordinal: Mapped[int] = mapped_column(BigInteger, Identity())
    """Orders episodes across replicas, whose clocks may differ."""
    seed: Mapped[int] = mapped_column(BigInteger)
    score: Mapped[float] = mapped_column(server_default="0")
    total_reward: Mapped[float] = mapped_column(server_default="0")
    created_at: Mapped[datetime] = mapped_column(server_default=func.now())
    updated_at: Mapped[datetime] = mapped_column(server_default=func.now())
    dataset_id: Mapped[int] = mapped_column(ForeignKey("datasets.id"))
    reward_version: Mapped[int]
    step_count: Mapped[int] = mapped_column(server_default="0")
    episode_length: Mapped[int | None]
    done: Mapped[bool] = mapped_column(server_default="false")
    prompt: Mapped[bool]
    session_closed: Mapped[bool] = mapped_column(server_default="false")
    environment: Mapped[str]
    task: Mapped[str]
    split: Mapped[str]
    profile: Mapped[str]
    run: Mapped[str | None]
    session: Mapped[str | None]
    alias: Mapped[str | None]
    request_key: Mapped[str | None]
    request_digest: Mapped[str | None]
    forked_from: Mapped[UUID | None]
    forked_at_step: Mapped[int | None]
    wording_id: Mapped[int]
    shown: Mapped[Json]
    """The first observation, as its difference from the wording's."""
    options: Mapped[Json | None]
    tools: Mapped[bool | None]
    """Whether its prompts are for a model that is given the tools."""
    asked_run: Mapped[str | None]
    """The run that its reset named, if that run was closed to it."""
    end_reason: Mapped[str | None]
    alias_closed: Mapped[bool] = mapped_column(server_default="false")
    """Like `session_closed`: that name no longer means this episode, even if it is the newest."""


class StepRow(Base):
    __tablename__ = "steps"

    episode_id: Mapped[UUID] = mapped_column(primary_key=True)
    reward: Mapped[float]
    created_at: Mapped[datetime] = mapped_column(server_default=func.now())
    number: Mapped[int] = mapped_column(primary_key=True)
    done: Mapped[bool]
    action: Mapped[Json | None]
    """None in the row with which a caller ended the episode. `step_count` leaves that out."""
    breakdown: Mapped[Json]
    completion: Mapped[str | None]
    prompt_tokens: Mapped[int | None]
    completion_tokens: Mapped[int | None]
    cached_tokens: Mapped[int | None]
    latency_ms: Mapped[float | None]
    outcome: Mapped[Json]
    shown: Mapped[Json]
    """The observation after it, as its difference from the one before."""
    reply: Mapped[Json | None]
    """The model's message, on the first of the steps that it made."""
    reading: Mapped[str | None]
    """What was amiss with the model's reply, if anything."""
    request_key: Mapped[str | None]
    request_digest: Mapped[str | None]


class EpisodeTicketRow(Base):
    __tablename__ = "episode_tickets"
    __table_args__ = (Index("episode_tickets_by_ticket", "ticket_id"),)

    episode_id: Mapped[UUID] = mapped_column(primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    ticket_id: Mapped[str]
    status: Mapped[str] = mapped_column(server_default="open")
    labels: Mapped[dict[str, str]] = mapped_column(server_default="{}")
    response: Mapped[str | None]
    notes: Mapped[list[str]] = mapped_column(server_default="[]")
    escalated: Mapped[bool] = mapped_column(server_default="false")
    score: Mapped[float | None]


class RegradeRow(Base):
    """An episode's actions scored again, beside the original."""

    __tablename__ = "regrades"

    episode_id: Mapped[UUID] = mapped_column(
        ForeignKey("episodes.id", ondelete="CASCADE"), primary_key=True
    )
    profile: Mapped[str] = mapped_column(primary_key=True)
    reward_version: Mapped[int] = mapped_column(primary_key=True)
    score: Mapped[float]
    rewards: Mapped[list[float]]
    done: Mapped[bool]
    created_at: Mapped[datetime] = mapped_column(server_default=func.now())
    judge: Mapped[str | None]


class VerdictRow(Base):
    """A cache. The verdicts that a step was paid by are in its outcome."""

    __tablename__ = "verdicts"

    digest: Mapped[str] = mapped_column(primary_key=True)
    """Of the judge and all that it was sent."""
    verdict: Mapped[bool]
    created_at: Mapped[datetime] = mapped_column(server_default=func.now())


class KeptAgentRow(Base):
    """A run's agent as it was measured. It outlives the run's episodes, which a prune may take."""

    __tablename__ = "kept_agents"

    run: Mapped[str] = mapped_column(primary_key=True)
    dataset_id: Mapped[int] = mapped_column(ForeignKey("datasets.id", ondelete="CASCADE"))
    agent: Mapped[Json]
    shown: Mapped[Json]
    promise: Mapped[Json]
    weights: Mapped[bytes | None]
    kept_at: Mapped[datetime]


class PredictionRow(Base):
    """It holds none of the ticket's text."""

    __tablename__ = "predictions"

    id: Mapped[int] = mapped_column(BigInteger, Identity(), primary_key=True)
    created_at: Mapped[datetime] = mapped_column(server_default=func.now())
    confidence: Mapped[float | None]
    threshold: Mapped[float | None]
    dataset_id: Mapped[int] = mapped_column(ForeignKey("datasets.id", ondelete="CASCADE"))
    run: Mapped[str]
    source: Mapped[str]
    ticket_id: Mapped[str]
    labels: Mapped[dict[str, str]]
    reason: Mapped[str | None]
    """Why it was handed over, if it was."""


class SecretRow(Base):
    """Generated secrets live here so that every replica has the same ones."""

    __tablename__ = "secrets"

    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str]


class ConsoleSessionRow(Base):
    """A browser that is signed in. Neither its cookie nor the token can be read from the row."""

    __tablename__ = "console_sessions"

    digest: Mapped[str] = mapped_column(primary_key=True)
    expires_at: Mapped[datetime]
