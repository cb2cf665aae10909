"""The chart's containers as processes, with the commands and environments that it renders."""

import asyncio
import os
import sys
from base64 import b64encode
from contextlib import contextmanager
from pathlib import Path

import pytest
from redis import Redis
from redis.exceptions import AuthenticationError

from tests.harness import programs
from tests.harness.kubernetes import Helm, container_of, process_of
from tests.harness.mcp import Mcp
from tests.harness.processes import free_port, run, serving
from tests.harness.proxy import ALWAYS, drop


def secret(**data):
    return {"data": {key: b64encode(value.encode()).decode() for key, value in data.items()}}


class Pods:
    """Only the Services' host names are replaced, by loopback. The ports are chosen through the values."""

    def __init__(self, memos_url, token, password):
        self.port, self.redis_port = free_port(), free_port()
        values = {
            "memos": {"url": memos_url},
            "gateway": {"httpHost": "127.0.0.1", "httpPort": self.port},
            "service": {"port": self.port},
            "redis": {"port": self.redis_port, "existingSecret": "redis" if password else ""},
            "drainSeconds": 0,
            "test": {"existingSecret": "token" if token else ""},
        }
        given = {"Secret/redis": secret(password=password), "Secret/token": secret(token=token)}
        self.manifests = Helm(4).render(values) | given
        self.gateway, self.redis, self.test = (
            container_of(self.manifests[name])
            for name in (
                "Deployment/team-memos-gateway",
                "Deployment/team-memos-gateway-redis",
                "Pod/team-memos-gateway-test",
            )
        )

    def process(self, container):
        def local(text):
            for host in ("team-memos-gateway-redis:", "team-memos-gateway.notes.svc.cluster.local:"):
                text = text.replace(host, "127.0.0.1:")
            return text

        command, env = process_of(container, self.manifests)
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        return list(map(local, command)), {"PATH": path} | {name: local(value) for name, value in env.items()}

    @contextmanager
    def running(self, container):
        command, env = self.process(container)
        with serving(command, container["ports"][0]["containerPort"], env) as server:
            yield server

    async def execute(self, container, command=None):
        own, env = self.process(container)
        return await run(command or own, env)


@pytest.mark.parametrize("password", ["", "of one's own: $(X) /+=@%41 é\n"])
async def test_the_pods_serve_and_pass_their_probes_and_helm_test(http, memos_url, ana, password):
    programs.program("redis-server")
    pods = Pods(memos_url, ana.token if password else "", password)
    with pods.running(pods.redis), pods.running(pods.gateway) as gateway:
        assert (await pods.execute(pods.redis, pods.redis["readinessProbe"]["exec"]["command"])).stdout == "PONG\n"
        with Redis("127.0.0.1", pods.redis_port, retry=None) as stranger, pytest.raises(AuthenticationError):
            stranger.ping()
        mcp = Mcp(http, gateway.url, ana.token)
        for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
            assert pods.gateway[probe]["httpGet"]["port"] == pods.gateway["ports"][0]["name"]
            assert (await mcp.page(pods.gateway[probe]["httpGet"]["path"]))[0] == 200
        done = await pods.execute(pods.test)
        assert (done.returncode, "offers 15 tools" in done.stdout, "ok    redis" in done.stdout) == (0, True, True)
        assert ("works with MEMOS_TOKEN" in done.stdout) == bool(password)
        uid = (await mcp("create", content="first"))["uid"]
        await mcp("edit", id=uid, action="append", text="needs the lock in Redis")
        assert (
            await pods.execute(pods.gateway, pods.gateway["lifecycle"]["preStop"]["exec"]["command"])
        ).returncode == 0
        assert await asyncio.to_thread(gateway.stop) == 0


async def test_without_memos_and_redis_the_probes_pass_and_helm_test_fails(http, proxy):
    proxy.on("GET .*", drop, ALWAYS)
    pods = Pods(proxy.url, "", "")
    assert "cannot be reached" in (await pods.execute(pods.test)).stdout
    with pods.running(pods.gateway) as gateway:
        for probe in ("readinessProbe", "livenessProbe"):
            assert (await Mcp(http, gateway.url, "").page(pods.gateway[probe]["httpGet"]["path"]))[0] == 200
        done = await pods.execute(pods.test)
    assert (done.returncode, "FAIL  memos" in done.stdout, "FAIL  redis" in done.stdout) == (1, True, True)


async def test_helm_test_fails_for_a_bad_token_and_for_another_server(memos_url):
    pods = Pods(memos_url, "revoked", "")
    with pods.running(pods.gateway):
        done = await pods.execute(pods.test)
    assert (done.returncode, "unauthorized" in done.stdout) == (1, True)
    done = await pods.execute(pods.test, ["memos-gateway", "probe", f"{memos_url}/elsewhere"])
    assert (done.returncode, done.stdout[:4], done.stderr) == (1, "FAIL", "")
