"""A TCP proxy on loopback, to put between a server and its database, that fails on request."""

import asyncio
import threading
from contextlib import suppress
from urllib.parse import urlsplit

# Only a statement that stores a step carries this.
_A_STEP = b'"breakdown":'


class FaultyProxy:
    def __init__(self, database_url: str) -> None:
        self._target = urlsplit(database_url).port
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._writers: set[asyncio.StreamWriter] = set()
        self._flowing = asyncio.Event()
        self._flowing.set()
        self._refusing = self._lose_next_commit = False
        self._marker = _A_STEP
        self.lost_commits = 0
        listening = asyncio.start_server(self._connect, "127.0.0.1", 0)
        self._server = asyncio.run_coroutine_threadsafe(listening, self._loop).result()
        port = self._server.sockets[0].getsockname()[1]
        self.url = database_url.replace(f":{self._target}/", f":{port}/")

    def drop_connections(self) -> None:
        self._loop.call_soon_threadsafe(lambda: [w.transport.abort() for w in list(self._writers)])

    def refuse(self) -> None:
        self._refusing = True
        self.drop_connections()

    def hang(self) -> None:
        """Hold every byte, with the connections open."""
        self._loop.call_soon_threadsafe(self._flowing.clear)

    def heal(self) -> None:
        self._refusing = False
        self._loop.call_soon_threadsafe(self._flowing.set)

    def lose_next_commit_reply(self, marker: bytes = _A_STEP) -> None:
        """Let the next write with `marker` in it through, and cut the connection at its answer."""
        self._marker, self._lose_next_commit = marker, True

    async def _connect(self, client_in, client_out) -> None:
        try:
            if self._refusing:
                raise ConnectionRefusedError
            database_in, database_out = await asyncio.open_connection("127.0.0.1", self._target)
        except OSError:
            client_out.transport.abort()
            return
        ends, doomed = {client_out, database_out}, False
        self._writers |= ends

        async def pump(source, sink) -> None:
            nonlocal doomed
            with suppress(OSError):
                while data := await source.read(2**16):
                    await self._flowing.wait()
                    if sink is client_out and doomed:
                        self.lost_commits += 1
                        break
                    if sink is database_out and self._lose_next_commit and self._marker in data:
                        self._lose_next_commit, doomed = False, True
                    sink.write(data)
                    await sink.drain()
            self._writers -= ends
            for end in ends:
                end.close()

        await asyncio.gather(pump(client_in, database_out), pump(database_in, client_out))

    async def _close(self) -> None:
        self._server.close()
        if others := asyncio.all_tasks() - {asyncio.current_task()}:
            await asyncio.wait(others, timeout=5)

    def __enter__(self) -> "FaultyProxy":
        return self

    def __exit__(self, *_: object) -> None:
        self.heal()
        self.refuse()
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
