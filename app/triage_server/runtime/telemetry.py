"""Prometheus metrics, and logs as one JSON object a line."""

import json
import logging
import os
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import psutil
from prometheus_client import REGISTRY, CollectorRegistry, Counter, Gauge, Histogram, multiprocess
from prometheus_client.exposition import generate_latest

EPISODES = Counter("triage_episodes", "Episodes started and committed.")
STEPS = Counter("triage_steps", "Steps committed.")
STEP_CONFLICTS = Counter("triage_step_conflicts", "Steps graded again because another came first.")
EPISODE_LOADS = Counter("triage_episode_loads", "Episodes rebuilt from the database.")
REFUSALS = Counter("triage_refusals", "Requests and messages refused.", ["status"])
OPEN_SOCKETS = Gauge("triage_open_sockets", "Open WebSockets.", multiprocess_mode="livesum")
COMMIT_SECONDS = Histogram(
    "triage_commit_seconds",
    "Time to commit one group of writes.",
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5),
)


def render_metrics() -> bytes:
    if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
        return generate_latest(REGISTRY)
    for file in Path(os.environ["PROMETHEUS_MULTIPROC_DIR"]).glob("gauge_live*.db"):
        # A worker that was killed could not take its own sockets off the gauge.
        if not psutil.pid_exists(worker := int(file.stem.rpartition("_")[2])):
            with suppress(FileNotFoundError):
                multiprocess.mark_process_dead(worker)  # type: ignore[no-untyped-call]
    every_worker = CollectorRegistry()
    multiprocess.MultiProcessCollector(every_worker)  # type: ignore[no-untyped-call]
    return generate_latest(every_worker)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        return json.dumps(entry)


def logging_config(level: str) -> dict[str, Any]:
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"json": {"()": JsonFormatter}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
        "root": {"level": "WARNING", "handlers": ["stderr"]},
        "loggers": {"triage_server": {"level": level.upper()}},
    }
