import asyncio

import pytest

from triage_gym import AsyncClient, Client


class Awaited:
    """An AsyncClient behind Client's face, so that one test covers both."""

    def __init__(self, *arguments, **options):
        self._runner = asyncio.Runner()
        self._client = AsyncClient(*arguments, **options)

    def __getattr__(self, name):
        call = getattr(self._client, name)
        return lambda *arguments, **options: self._runner.run(call(*arguments, **options))

    def __enter__(self):
        self._runner.run(self._client.__aenter__())
        return self

    def __exit__(self, *details):
        self._runner.run(self._client.__aexit__(*details))
        self._runner.close()


@pytest.fixture(params=[Client, Awaited], ids=["Client", "AsyncClient"])
def connect(request):
    return request.param


@pytest.fixture(autouse=True)
def no_key_of_the_users(monkeypatch):
    monkeypatch.delenv("TRIAGE_API_KEY", raising=False)
