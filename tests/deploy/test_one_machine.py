"""The image, the compose file, and the manual's systemd unit and nginx block, as far as they run without a host."""

import json
import re
import shutil
import sys

import yaml
from yarl import URL

from service import settings
from tests.harness import programs
from tests.harness.kubernetes import CHART, call, succeeded
from tests.harness.mcp import Mcp, SseSession
from tests.harness.processes import GATEWAY, ROOT, environment, free_port, run
from tests.harness.services import nginx_serving

DOCKERFILE = (ROOT / "Dockerfile").read_text()


def block(kind):
    (text,) = re.findall(rf"```{kind}\n(.*?)```", (ROOT / "docs/deployment.md").read_text(encoding="utf-8"), re.DOTALL)
    return text


async def test_the_image_copies_all_that_its_wheel_needs_and_runs_as_the_charts_user(tmp_path):
    allowed = re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    for line in re.findall(r"^COPY ([^-].*) \S+$", DOCKERFILE, re.MULTILINE):
        for source in map(ROOT.joinpath, line.split()):
            assert any(map(source.match, allowed)), source
            (shutil.copytree if source.is_dir() else shutil.copy)(source, tmp_path / source.name)
    succeeded(await run([sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=tmp_path))
    shutil.unpack_archive(next(tmp_path.glob("dist/*.whl")), tmp_path / "wheel", "zip")
    assert {path.name for path in (tmp_path / "wheel").glob("*/") if "-" not in path.name} == {
        "cache",
        "metrics",
        "service",
    }
    pod = yaml.safe_load((CHART / "values.yaml").read_text())["podSecurityContext"]
    assert f"\nUSER {pod['runAsUser']}:{pod['runAsGroup']}\n" in DOCKERFILE


async def test_the_images_health_check(mcp):
    command = [sys.executable, *json.loads(re.search(r"^HEALTHCHECK .* CMD (.*)", DOCKERFILE, re.MULTILINE)[1])[1:]]
    ports = URL(mcp.url).port, free_port()
    assert [(await run(command, environment(HTTP_PORT=port))).returncode for port in ports] == [0, 1]


def test_compose(tmp_path):
    command = [programs.program("docker-compose"), "--file", ROOT / "compose.yaml", "config", "--format", "json"]
    services = json.loads(succeeded(call(*command)))["services"]
    assert {port["host_ip"] for each in services.values() for port in each.get("ports", ())} == {"127.0.0.1"}
    config = settings.load({name.lower(): value for name, value in services["gateway"]["environment"].items()})
    for url in (config.memos_url, config.redis_url):
        assert set(services[URL(url).host]["networks"]) & set(services["gateway"]["networks"])
    for mount in (mount for each in services.values() for mount in each.get("volumes", ()) if mount["type"] == "bind"):
        (tmp_path / mount["target"][1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(mount["source"], tmp_path / mount["target"][1:])
    checked = call(programs.program("promtool"), "check", "config", tmp_path / "etc/prometheus/prometheus.yml")
    assert "9 rules found" in succeeded(checked)
    (provider,) = yaml.safe_load(next(tmp_path.glob("etc/grafana/provisioning/dashboards/*")).read_text())["providers"]
    (board,) = (tmp_path / provider["options"]["path"][1:]).iterdir()
    assert json.loads(board.read_text())["uid"] == "memos-gateway"


def test_the_systemd_unit(tmp_path):
    unit = tmp_path / "memos-gateway.service"
    unit.write_text(re.sub(r"ExecStart=\S+", f"ExecStart={sys.executable}", block("ini")))
    done = call(programs.program("systemd-analyze"), "verify", unit)
    assert (done.returncode, unit.name in done.stderr) == (0, False), done.stderr


async def test_the_nginx_block_passes_mcp_alone(start, memos_url, ana):
    mcp, port = await start(memos_url=memos_url), free_port()
    server = re.sub(
        r"listen .*", f"listen 127.0.0.1:{port};", re.sub(r"ssl_.*", "", block("nginx").replace("/var/log/nginx/", ""))
    )
    with nginx_serving(server.replace("http://127.0.0.1:3000", mcp.url), port) as nginx:
        outside = Mcp(mcp.http, nginx.url, ana.token)
        await outside("attach", id=await ana.add("x"), filename="a.txt", text="long " * 500_000)
        async with SseSession.open(outside):
            pass
        for path in ("/metrics", "/health", "/mcp/../metrics", "/metrics/../mcp", "/sse/%2e%2e/metrics"):
            async with mcp.http.get(URL(nginx.url + path, encoded=True)) as response:
                assert response.status == 404, path
        done = await run([*GATEWAY, "probe", f"{nginx.url}/mcp"], environment(MEMOS_TOKEN=ana.token))
        assert (done.returncode, "skip  health" in done.stdout) == (0, True)
