"""The services of one process, over one database."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from triage_server.inputs.limits import MIB
from triage_server.repositories.console_sessions import ConsoleSessionRepository
from triage_server.repositories.credentials import CredentialRepository
from triage_server.repositories.database import Database
from triage_server.repositories.dataset_versions import DatasetVersionRepository
from triage_server.repositories.datasets import DatasetRepository
from triage_server.repositories.episode_reader import EpisodeReader
from triage_server.repositories.episode_writer import EpisodeWriter
from triage_server.repositories.episodes import EpisodeRepository
from triage_server.repositories.kept_agents import KeptAgentRepository
from triage_server.repositories.policies import PolicyRepository
from triage_server.repositories.quality import QualityRepository
from triage_server.repositories.reports.answers import AnswerRepository
from triage_server.repositories.reports.comparisons import ComparisonRepository
from triage_server.repositories.reports.episodes import EpisodeSearchRepository
from triage_server.repositories.reports.reader import ReportReader
from triage_server.repositories.reports.runs import RunReportRepository
from triage_server.repositories.reports.tool_use import ToolUseRepository
from triage_server.repositories.runs import RunRepository
from triage_server.repositories.staging import ImportRepository
from triage_server.repositories.verdicts import VerdictRepository
from triage_server.repositories.wordings import WordingRepository
from triage_server.runtime.settings import Settings
from triage_server.services.administration.access import Access
from triage_server.services.administration.console_sessions import ConsoleSessions
from triage_server.services.administration.maintenance import Maintenance
from triage_server.services.datasets.companies import CompanyService
from triage_server.services.datasets.dataset_service import DatasetService
from triage_server.services.datasets.importing.service import ImportService
from triage_server.services.datasets.policy.service import PolicyService
from triage_server.services.datasets.quality.service import QualityService
from triage_server.services.datasets.seed_loader import SeedLoader
from triage_server.services.evaluation.baseline_service import BaselineService
from triage_server.services.evaluation.replay_service import ReplayService
from triage_server.services.evaluation.run_service import RunService
from triage_server.services.play.catalog import Catalog
from triage_server.services.play.environment_service import EnvironmentService
from triage_server.services.play.episode_cache import EpisodeCache
from triage_server.services.play.episode_loader import EpisodeLoader
from triage_server.services.play.judging import Judging
from triage_server.services.play.task_service import TaskService
from triage_server.services.play.wordings import Wordings
from triage_server.services.predicting.checking import Checks
from triage_server.services.predicting.promises import Promises
from triage_server.services.predicting.service import PredictionService
from triage_server.services.reports.comparisons import Comparisons
from triage_server.services.reports.deciding.service import Decisions
from triage_server.services.reports.episodes import EpisodeReports
from triage_server.services.reports.exporting.service import ExportService
from triage_server.services.reports.runs import RunReports


class Services:
    def __init__(self, settings: Settings, url: str) -> None:
        self._wire(settings, url)

    def _wire(self, settings: Settings, url: str) -> None:
        self._database = database = Database(url, settings.database_timeout)
        self._writer = writer = EpisodeWriter(database, settings.max_queued_writes)
        queued = settings.max_queued_writes
        datasets, episodes = DatasetRepository(database, queued), EpisodeRepository(database)
        cache = EpisodeCache(settings.episode_cache_mb * MIB)
        self.settings = settings
        self.access = Access(settings)
        self.credentials = CredentialRepository(database)
        verdicts = VerdictRepository(database)
        self.maintenance = Maintenance(settings, database, self.credentials, episodes, verdicts)
        self.seeds = SeedLoader(datasets)
        self.catalog = Catalog(datasets, self.seeds)
        self.datasets = DatasetService(DatasetVersionRepository(database), self.seeds, self.catalog)
        self.companies = CompanyService(datasets)
        self.imports = ImportService(ImportRepository(database))
        self.quality = QualityService(self.datasets, QualityRepository(database))
        self.policies = PolicyService(self.datasets, PolicyRepository(database))
        reader = EpisodeReader(database, queued)
        wordings = Wordings(WordingRepository(database))
        self.loader = loader = EpisodeLoader(reader, self.catalog, wordings)
        self.judging = Judging(settings, verdicts)
        self.play = EnvironmentService(
            self.catalog, wordings, loader, writer, reader, episodes, cache, self.judging
        )
        self.tasks = TaskService(self.catalog)
        runs = RunRepository(database)
        self.runs = RunService(runs, self.judging)
        self.baselines = BaselineService(self.play, self.tasks, self.runs, self.datasets)
        self.replays = ReplayService(loader, episodes, self.judging)
        reports = ReportReader(database)
        search = EpisodeSearchRepository(reports)
        totals, answers = RunReportRepository(reports), AnswerRepository(reports)
        self.run_reports = RunReports(
            totals, runs, ToolUseRepository(reports), answers, self.catalog
        )
        self.episode_reports = EpisodeReports(search, loader)
        self.comparisons = Comparisons(ComparisonRepository(reports), self.run_reports)
        self.decisions = Decisions(self.run_reports, totals, answers)
        kept = KeptAgentRepository(database)
        self.promises, self.checks = Promises(kept, self.decisions), Checks(kept)
        self.predictions = PredictionService(kept, self.promises, self.baselines.gym)
        self.exports = ExportService(search, self.run_reports, loader)
        self.console_sessions = ConsoleSessions(settings, ConsoleSessionRepository(database))

    async def start_afresh_after_a_restore(self) -> None:
        """Every cache goes with its service. Calls in flight keep the old database, which fails."""
        while True:
            await self._database.replaced.wait()
            await self.close()
            self._wire(self.settings, self._database.url)

    async def close(self) -> None:
        await self.judging.close()
        await self.predictions.close()
        await self._writer.finish()
        await self._database.close()


@asynccontextmanager
async def open_services(settings: Settings, url: str) -> AsyncIterator[Services]:
    services = Services(settings, url)
    watching = asyncio.create_task(services.start_afresh_after_a_restore())
    try:
        yield services
    finally:
        watching.cancel()
        await services.close()
