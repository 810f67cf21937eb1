"""What stands round the replicas: nginx on the shipped files, and the workers' metrics."""

import socketserver
import struct
import threading
import time
from pathlib import Path

import httpx
import psutil
import pytest
from websockets.sync.client import connect

from harness.nginx import running_nginx
from harness.stack import free_port
from triage_server.repositories.embedded.binaries import conda_bin
from triage_server.runtime.settings import is_root, read_settings

DEPLOY = Path(__file__).parents[2] / "deploy"


class EveryNameIsLoopback(socketserver.BaseRequestHandler):
    def handle(self):
        asked, socket = self.request
        question = asked[12 : asked.index(b"\0", 12) + 5]
        wants_ipv4 = question[-4:-2] == b"\0\1"
        record = b"\xc0\x0c" + struct.pack("!HHIH4B", 1, 1, 5, 4, 127, 0, 0, 1)
        header = asked[:2] + struct.pack("!5H", 0x8180, 1, wants_ipv4, 0, 0)
        socket.sendto(header + question + record * wants_ipv4, self.client_address)


@pytest.fixture
def name_service():
    with socketserver.UDPServer(("127.0.0.1", 0), EveryNameIsLoopback) as service:
        threading.Thread(target=service.serve_forever).start()
        yield f"127.0.0.1:{service.server_address[1]}"
        service.shutdown()


def test_nginx_finds_the_app_and_the_database_by_name(server, name_service):
    """Only ports and the name service's address are changed. The app stands in for Postgres."""
    web, sql = free_port(), free_port()

    def shipped(name, port, own):
        text = (DEPLOY / name).read_text().replace("127.0.0.11", name_service)
        text = text.replace(f"listen {port}", f"listen 127.0.0.1:{own}")
        return text.replace(f":{port} ", f":{server.port} ").replace(
            f"db:{port}", f"db:{server.port}"
        )

    # `resolve` needs nginx 1.27.3, which is newer than many distributions have.
    program = conda_bin(read_settings().cache_path, "nginx", 1) / "nginx"
    site, rest = shipped("nginx.conf", 7860, web), shipped("sql-port.conf", 5432, sql)
    # This build has as a module what the official image has built in.
    stream = program.parents[1] / "lib/nginx/modules/ngx_stream_module.so"
    # Its default group, `nobody`, is not on every system.
    user = "user root; " * is_root()
    with running_nginx(program, site, web, f"load_module {stream}; {user}{rest}"):
        for port in (web, sql):
            assert httpx.post(f"http://127.0.0.1:{port}/reset").json()["done"] is False


@pytest.mark.slow
def test_a_killed_workers_sockets_leave_the_gauge(start_server):
    server = start_server("--workers", "2")

    def open_sockets():
        lines = httpx.get(f"{server.url}/metrics", timeout=60).text.splitlines()
        return sum(
            float(line.split()[1]) for line in lines if line.startswith("triage_open_sockets ")
        )

    with connect(f"{server.ws_url}/ws") as socket:
        socket.send('{"type": "reset"}')
        socket.recv()
        assert open_sockets() == 1
        (worker,) = (
            process
            for process in server.processes()
            if any(each.raddr == socket.local_address for each in process.net_connections())
        )
        worker.kill()
    while psutil.pid_exists(worker.pid) and server.is_running():
        time.sleep(0.05)
    assert open_sockets() == 0
