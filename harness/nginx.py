"""nginx in front of some servers, on the configuration that `deploy/` ships."""

import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from harness.stack import Process, free_port, scratch_dir, variables

NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
_SHIPPED = Path(__file__).parent.parent / "deploy" / "nginx.conf"
_TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


@contextmanager
def nginx_before(servers: Sequence[Process]) -> Iterator[Process]:
    port = free_port()
    # Docker's name service gives way to fixed addresses.
    replicas = "".join(f"server 127.0.0.1:{server.port} max_fails=0;" for server in servers)
    site = re.sub(r"resolver .*\n\s*server app:.*", replicas, _SHIPPED.read_text())
    site = site.replace("listen 7860", f"listen 127.0.0.1:{port}")
    with running_nginx(NGINX, site, port) as nginx:
        yield nginx


@contextmanager
def running_nginx(
    program: object, site: str, port: int, rest: str = "events {}"
) -> Iterator[Process]:
    with scratch_dir() as folder:
        paths = "".join(f"{name}_temp_path {folder}/{name};" for name in _TEMPORARY)
        configuration = folder / "nginx.conf"
        configuration.write_text(f"daemon off; pid {folder}/pid; {rest} http {{ {paths}\n{site} }}")
        command = [str(program), "-e", "stderr", "-c", str(configuration)]
        with Process(command, port, variables()) as nginx:
            yield nginx
