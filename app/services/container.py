"""The services of one process, over one database."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from app.limits import MIB
from app.repositories.console_sessions import ConsoleSessionRepository
from app.repositories.credentials import CredentialRepository
from app.repositories.database import SERVER_APPLICATION, Database
from app.repositories.dataset_versions import DatasetVersionRepository
from app.repositories.datasets import DatasetRepository
from app.repositories.episode_reader import EpisodeReader
from app.repositories.episode_writer import EpisodeWriter
from app.repositories.episodes import EpisodeRepository
from app.repositories.policies import PolicyRepository
from app.repositories.quality import QualityRepository
from app.repositories.reports.answers import AnswerRepository
from app.repositories.reports.comparisons import ComparisonRepository
from app.repositories.reports.episodes import EpisodeSearchRepository
from app.repositories.reports.reader import ReportReader
from app.repositories.reports.runs import RunReportRepository
from app.repositories.reports.tool_use import ToolUseRepository
from app.repositories.runs import RunRepository
from app.repositories.staging import ImportRepository
from app.repositories.verdicts import VerdictRepository
from app.repositories.wordings import WordingRepository
from app.services.administration.access import Access
from app.services.administration.console_sessions import ConsoleSessions
from app.services.administration.maintenance import Maintenance
from app.services.datasets.dataset_service import DatasetService
from app.services.datasets.importing.service import ImportService
from app.services.datasets.policy.service import PolicyService
from app.services.datasets.quality.service import QualityService
from app.services.datasets.seed_loader import SeedLoader
from app.services.evaluation.baseline_service import BaselineService
from app.services.evaluation.replay_service import ReplayService
from app.services.evaluation.run_service import RunService
from app.services.play.catalog import Catalog
from app.services.play.environment_service import EnvironmentService
from app.services.play.episode_loader import EpisodeLoader
from app.services.play.judging import Judging
from app.services.play.live_episodes import EpisodeCache
from app.services.play.task_service import TaskService
from app.services.play.wordings import Wordings
from app.services.reports.comparisons import Comparisons
from app.services.reports.deciding.service import Decisions
from app.services.reports.episodes import EpisodeReports
from app.services.reports.exporting.service import ExportService
from app.services.reports.runs import RunReports
from app.settings import Settings


class Services:
    def __init__(self, settings: Settings, database: Database, writer: EpisodeWriter) -> None:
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
        self.imports = ImportService(ImportRepository(database), self.catalog)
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
        self.runs = RunService(runs)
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
        self.decisions = Decisions(self.run_reports, totals, answers, self.comparisons)
        self.exports = ExportService(search, self.run_reports, loader)
        self.console_sessions = ConsoleSessions(settings, ConsoleSessionRepository(database))


@asynccontextmanager
async def open_services(
    settings: Settings, url: str, *, serving: bool = False
) -> AsyncIterator[Services]:
    application = SERVER_APPLICATION if serving else "triage-gym"
    database = Database(url, settings.database_timeout, application)
    writer = EpisodeWriter(database, settings.max_queued_writes)
    services = Services(settings, database, writer)
    try:
        yield services
    finally:
        await services.judging.close()
        await writer.finish()
        await database.close()
