"""Redis, nginx and Prometheus, the real programs."""

import json
import tempfile
from contextlib import contextmanager
from pathlib import Path

from redis import Redis

from tests.harness import programs
from tests.harness.processes import free_port, serving

PASSWORD = "only/for@tests"


@contextmanager
def running_redis(*options, program="redis-server"):
    """A Server whose `url` is for REDIS_URL, and whose `client` is connected to it."""
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        command = [programs.program(program), "--bind", "127.0.0.1", "--port", port, "--dir", folder, "--save", ""]
        with (
            serving([*command, "--requirepass", PASSWORD, *options], port) as server,
            Redis("127.0.0.1", port, password=PASSWORD, protocol=2) as server.client,
        ):
            server.url = f"redis://:only%2Ffor%40tests@127.0.0.1:{port}/0"
            yield server


@contextmanager
def nginx_serving(blocks, port):
    temp_paths = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    config = f"""
        daemon off; master_process off; pid nginx.pid; events {{ worker_connections 4096; }}
        http {{ access_log off; {temp_paths} {blocks} }}"""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "nginx.conf").write_text(config)
        with serving([programs.program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"], port) as server:
            yield server


def running_nginx(urls, keep_alive=False):
    """A round-robin proxy. It keeps nginx's own rule for retries, which never sends a POST twice."""
    port = free_port()
    servers = "".join(f"server {url.removeprefix('http://')} fail_timeout=1s;" for url in urls)
    blocks = f"""
        upstream replicas {{ {servers} {"keepalive 16;" * keep_alive} }}
        server {{
            listen 127.0.0.1:{port};
            location / {{
                proxy_pass http://replicas; proxy_http_version 1.1; proxy_set_header Host $host;
                {'proxy_set_header Connection "";' * keep_alive}
            }}
        }}"""
    return nginx_serving(blocks, port)


@contextmanager
def running_prometheus(urls):
    port, targets = free_port(), [url.removeprefix("http://") for url in urls]
    job = {"job_name": "memos-gateway", "scrape_interval": "500ms", "static_configs": [{"targets": targets}]}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "config").write_text(json.dumps({"scrape_configs": [job]}))
        options = [f"--config.file={folder}/config", f"--storage.tsdb.path={folder}/data"]
        with serving(
            [programs.program("prometheus"), *options, f"--web.listen-address=127.0.0.1:{port}"], port
        ) as server:
            yield server
